"""Keeps or counts the rows that a mask chooses, without an array of their indices."""

import cython

if not cython.compiled:
    from detscore.kernels.views import Bytes, Ints, Longs, OutInts, OutLongs, Size


def keep_rows(
    rows: Ints, starts: Longs, chosen: Bytes, kept: OutInts, kept_starts: OutLongs
) -> None:
    """Copies each group's chosen rows, in order. `kept` needs one spare place."""
    with cython.nogil:
        count: Size = 0
        for group in range(starts.shape[0] - 1):
            for position in range(starts[group], starts[group + 1]):
                kept[count] = rows[position]
                count += chosen[rows[position]]
            kept_starts[group + 1] = count


def count_labels(labels: Ints, chosen: Bytes, counts: OutLongs) -> None:
    """Adds up the chosen rows of each class."""
    with cython.nogil:
        for row in range(labels.shape[0]):
            counts[labels[row]] += chosen[row]
