"""Reads the matcher's outcomes, in one pass each.

`outcomes[position, side]` has a bit for each lane. Side 0 is true positives, and 1 false ones.
"""

import cython

if not cython.compiled:
    from detscore.kernels.views import (
        Floats,
        Ints,
        OutBytes,
        OutFloats,
        OutLongRows,
        Size,
        WordRows,
    )


def scores_in_lane(
    scores: Floats, rows: Ints, outcomes: WordRows, side: Size, bit: Size, chosen: OutFloats
) -> int:
    """Collects the scores of the positions whose outcome has this bit. Returns how many."""
    with cython.nogil:
        count: Size = 0
        for position in range(rows.shape[0]):
            chosen[count] = scores[rows[position]]
            count += outcomes[position, side] >> bit & 1
    return count


def count_by_class(
    scores: Floats, labels: Ints, rows: Ints, outcomes: WordRows, lowest: float, counts: OutLongRows
) -> None:
    """Adds the positions that score `lowest` or more to `counts[class, 2 * bit + side]`."""
    with cython.nogil:
        for position in range(rows.shape[0]):
            if scores[rows[position]] >= lowest:
                label: Size = labels[rows[position]]
                for bit in range(counts.shape[1] // 2):
                    counts[label, 2 * bit] += outcomes[position, 0] >> bit & 1
                    counts[label, 2 * bit + 1] += outcomes[position, 1] >> bit & 1


def spread_outcomes(
    outcomes: WordRows, bit: Size, rows: Ints, true: OutBytes, false: OutBytes
) -> None:
    """Turns one lane's bits, which are by position, into two masks by row."""
    with cython.nogil:
        for position in range(rows.shape[0]):
            true[rows[position]] = outcomes[position, 0] >> bit & 1
            false[rows[position]] = outcomes[position, 1] >> bit & 1
