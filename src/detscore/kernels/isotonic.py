"""Isotonic regression of hits on scores."""

import cython

if not cython.compiled:
    from detscore.kernels.views import OutLongs, Size


def pool_adjacent_violators(hits: OutLongs, counts: OutLongs, stops: OutLongs) -> int:
    """Merges neighbours in place until `hits / counts` rises. Returns how many pools are left.

    Pool `i` ends before the original entry `stops[i]`.
    """
    with cython.nogil:
        top: Size = -1
        for entry in range(hits.shape[0]):
            top += 1
            hits[top], counts[top] = hits[entry], counts[entry]
            while top and hits[top - 1] * counts[top] >= hits[top] * counts[top - 1]:
                hits[top - 1] += hits[top]
                counts[top - 1] += counts[top]
                top -= 1
            stops[top] = entry + 1
    return top + 1
