"""Gives each false positive one of the error types of TIDE (Bolya et al., 2020)."""

import cython

if not cython.compiled:
    from detscore.kernels.views import Floats, Ints, Longs, OutBytes, OutFloats, OutInts, Size

# In the order of `ERROR_TYPES` in analysis/diagnosis/error_types.py.
CLS = cython.declare(cython.const[cython.Py_ssize_t], 0)
LOC = cython.declare(cython.const[cython.Py_ssize_t], 1)
BOTH_WRONG = cython.declare(cython.const[cython.Py_ssize_t], 2)
DUPE = cython.declare(cython.const[cython.Py_ssize_t], 3)


def blame(
    pair_starts: Longs,
    objects: Ints,
    overlaps: Floats,
    rows: Ints,
    labels: Ints,
    object_rows: Ints,
    object_labels: Ints,
    background: float,
    threshold: float,
    bar: float,
    types: OutBytes,
    targets: OutInts,
    target_overlaps: OutFloats,
    rescuers: OutInts,
) -> None:
    """From class-blind pairs that reach `background`. Predictions on background are left alone.

    The outputs are by row. An object's rescuer is the first `cls` or `loc` error that aims at it.
    """
    with cython.nogil:
        for position in range(rows.shape[0]):
            row: Size = rows[position]
            own: Size = -1
            other: Size = -1
            own_overlap: float = -1
            other_overlap: float = -1
            for pair in range(pair_starts[position], pair_starts[position + 1]):
                candidate: Size = object_rows[objects[pair]]
                if object_labels[candidate] == labels[row]:
                    if overlaps[pair] > own_overlap:
                        own, own_overlap = candidate, overlaps[pair]
                elif overlaps[pair] > other_overlap:
                    other, other_overlap = candidate, overlaps[pair]
            kind: Size
            if own >= 0 and own_overlap <= threshold:
                kind = LOC
            elif other_overlap >= bar:
                kind = CLS
            elif own >= 0:
                kind = DUPE
            elif other_overlap > background:
                kind = BOTH_WRONG
            else:
                continue
            if kind in (CLS, BOTH_WRONG):
                own, own_overlap = other, other_overlap
            types[row], targets[row], target_overlaps[row] = kind, own, own_overlap
            if kind <= LOC and rescuers[own] < 0:
                rescuers[own] = row
