"""Joins the small arrays of a training batch, on which a call costs more than its work."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.views import Floats, Singles, Size, isfinite

NDARRAY: Any = cython.declare(object, np.ndarray)
CONCATENATE: Any = cython.declare(object, np.concatenate)


def joined_field(
    dicts: list[Any], field: str, counts: list[int], row_shape: tuple[int, ...]
) -> Any:
    """A copy of the field's rows. None unless each dict has `counts` rows of finite numbers."""
    parts = [each.get(field) for each in dicts]
    for at in range(len(parts)):
        part = parts[at]
        if type(part) is not NDARRAY or part.ndim == 0 or len(part) != counts[at]:
            return None
    try:
        joined = CONCATENATE(parts) if len(parts) > 1 else parts[0].copy()
    except (ValueError, TypeError):
        return None
    kind = joined.dtype.char
    if joined.shape[1:] != row_shape or not joined.dtype.isnative or kind not in "?bBhHiIlLqQfd":
        return None
    return joined if kind not in "fd" or _all_finite(joined.ravel(), kind) else None


@cython.cfunc
def _all_finite(numbers: Any, kind: str) -> cython.bint:
    finite: cython.bint = True
    at: Size
    if kind == "f":
        singles: Singles = numbers
        for at in range(singles.shape[0]):
            finite &= isfinite(singles[at]) != 0
    else:
        doubles: Floats = numbers
        for at in range(doubles.shape[0]):
            finite &= isfinite(doubles[at]) != 0
    return finite
