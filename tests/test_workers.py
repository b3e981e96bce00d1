"""Threads give what one thread would, whichever of them is faster."""

import threading
import time

import pytest

from detscore.workers import Workers

PATIENCE = 20  # Seconds; only a failing test waits so long.


def after(event):
    assert event.wait(PATIENCE)
    time.sleep(0.05)  # Lets the other thread hand in its piece. The outcome must not depend on it.


@pytest.mark.parametrize(
    ("second", "raised"), [(OSError, ValueError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_the_first_pieces_error_is_raised_unless_ctrl_c_came(second, raised):
    second_is_done = threading.Event()

    def work(piece):
        if piece == 1:
            second_is_done.set()
            raise second
        after(second_is_done)
        raise ValueError

    with pytest.raises(raised):
        Workers(2).map("", work, [0, 1])


def test_an_error_in_reading_ahead_yields_to_that_of_an_earlier_piece():
    has_read_ahead = threading.Event()

    def pieces():
        yield from range(2)
        has_read_ahead.set()
        raise OSError

    def work(piece):
        if piece == 0:
            after(has_read_ahead)
            raise ValueError

    with pytest.raises(ValueError):  # noqa: PT011
        Workers(2).feed(work, pieces(), lambda _: True)


def test_finished_pieces_are_not_delivered_after_a_refusal():
    second_is_done, taken = threading.Event(), []

    def work(piece):
        second_is_done.set() if piece else after(second_is_done)
        return piece

    def take(piece):
        taken.append(piece)
        return False

    Workers(2).feed(work, range(2), take)
    assert taken == [0]
