"""Runs bounded pieces of work on threads that never outlive the call.

Data loaders fork, so there is no standing pool. The calling thread takes pieces too, which lets
Ctrl-C through between any two of them.
"""

import os
import threading
from collections.abc import Callable, Iterable
from itertools import chain, islice
from math import inf
from typing import Generic, NamedTuple, TypeVar

Piece = TypeVar("Piece")
Done = TypeVar("Done")

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the amount done, and the total where it is known."""

# Past this, threads only queue for the file and for the interpreter.
MAX_THREADS = 32


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class Workers(NamedTuple):
    """How many threads to use (None: every usable core), and whom to tell of progress."""

    threads: int | None = None
    progress: Progress | None = None

    @property
    def thread_count(self) -> int:
        return min(self.threads or usable_cores(), MAX_THREADS)

    def report(self, stage: str, done: int, total: int | None) -> None:
        if self.progress:
            self.progress(stage, done, total)

    def feed(
        self, work: Callable[[Piece], Done], pieces: Iterable[Piece], take: Callable[[Done], bool]
    ) -> None:
        """Hands `work(piece)` to `take` in the order of `pieces`, until `take` returns False."""
        rest = iter(pieces)
        first = list(islice(rest, self.thread_count))
        thread_count = len(first)
        relay = _Relay(work, chain(iter(first), rest), take)
        del first  # Or these pieces would stay in memory to the end.
        relay.run(thread_count)

    def map(self, stage: str, work: Callable[[Piece], Done], pieces: list[Piece]) -> list[Done]:
        results: list[Done] = []

        def take(result: Done) -> bool:
            results.append(result)
            self.report(stage, len(results), len(pieces))
            return True

        self.feed(work, pieces, take)
        return results


ONE_THREAD = Workers(1)


class _Relay(Generic[Piece, Done]):
    """Each thread fetches a piece, works on it, and delivers whatever is next in line."""

    def __init__(
        self, work: Callable[[Piece], Done], pieces: Iterable[Piece], take: Callable[[Done], bool]
    ) -> None:
        self.work = work
        self.pieces = enumerate(pieces)
        self.take = take
        self.fetching = threading.Lock()
        self.delivering = threading.Lock()
        self.waiting: dict[int, Done] = {}
        self.delivered = 0
        self.stopped = False
        self.errors: dict[float, BaseException] = {}  # By piece; the lowest is raised.

    def run(self, thread_count: int) -> None:
        helpers = [threading.Thread(target=self.serve) for _ in range(thread_count - 1)]
        for helper in helpers:
            helper.start()
        try:
            self.serve()
        except BaseException:  # Ctrl-C between two pieces.
            self.stopped = True
            raise
        finally:
            for helper in helpers:
                helper.join()
        if self.errors:
            raise self.errors[min(self.errors)]

    def serve(self) -> None:
        while not self.stopped and self.serve_one():
            pass

    def serve_one(self) -> bool:
        """Lets go of its piece before the next is fetched. False if there is no more to do."""
        number = inf  # A failure to fetch comes after the errors of all the pieces before it.
        try:
            with self.fetching:
                numbered = next(self.pieces, None)
            if numbered is None:
                return False
            number, piece = numbered
            self.deliver(number, self.work(piece))
        except BaseException as error:
            # Ctrl-C comes before any other error.
            self.errors[number if isinstance(error, Exception) else -1] = error
            self.stopped = True
        return True

    def deliver(self, number: int, result: Done) -> None:
        with self.delivering:
            self.waiting[number] = result
            while not self.stopped and self.delivered in self.waiting:
                if not self.take(self.waiting.pop(self.delivered)):
                    self.stopped = True
                self.delivered += 1
