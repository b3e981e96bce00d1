"""Takes arrays and tensors from callers, without importing their libraries."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

CONVERSION_ERRORS = (TypeError, ValueError, OverflowError, KeyError)
"""What turning a caller's value into an array may raise."""


def as_array(value: Any, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """May share memory with `value`. Takes torch tensors on any device and with gradients."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        if value.is_floating_point() and value.element_size() < 4:
            value = value.float()  # NumPy has no bfloat16.
        value = value.numpy()
    return np.asarray(value, dtype)
