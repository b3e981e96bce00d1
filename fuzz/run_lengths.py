"""The run-length decoder, against a plain one.

The input is a compressed string. It is tried on a canvas that its runs fill, and on two that they
miss; and so is the list of its runs.
"""

import numpy as np

from fuzz.masks import pixels_of

MOST_PIXELS = 1 << 16
LONGEST_NUMBER = 7  # Characters: 35 bits.


def check(data: bytes) -> None:
    runs = _plain_runs(data)
    total = sum(runs or [])
    if runs is None or min(runs, default=0) < 0 or not 0 < total <= MOST_PIXELS:
        for counts in (data, runs or []):
            assert pixels_of({"size": [0, 0], "counts": counts}, 200, 300) is None
        return
    expected = np.repeat(np.arange(len(runs)) % 2, runs)
    height = next(side for side in range(int(total**0.5), 0, -1) if total % side == 0)
    for counts in (data, runs):
        value = {"size": [0, 0], "counts": counts}
        assert (pixels_of(value, height, total // height).T.ravel() == expected).all()
        assert pixels_of(value, 1, total + 1) is None
        assert pixels_of(value, total - 1, 1) is None


def _plain_runs(text: bytes) -> list[int] | None:
    runs: list[int] = []
    number = digits = 0
    for character in text:
        group = character - 48
        if not 0 <= group < 64 or digits == LONGEST_NUMBER:
            return None
        number |= (group & 31) << 5 * digits
        digits += 1
        if group < 32:
            number -= (group >= 16) << 5 * digits
            runs.append(number + (runs[-2] if len(runs) > 2 else 0))
            number = digits = 0
    return None if digits else runs
