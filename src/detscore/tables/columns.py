"""Puts parts of a column together, whether it is an array, masks or ragged numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from detscore.tables.arrays import concatenated
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged
from detscore.workers import ONE_THREAD, Workers


def blank_like(model: Any, count: int, fill: float) -> Any:
    """Rows for a part that lacks the column. An array's hold `fill`; the others are empty."""
    if isinstance(model, np.ndarray):
        return np.full((count, *model.shape[1:]), fill, np.float64)
    return Masks.none(count) if isinstance(model, Masks) else Ragged.empty(count, np.float64)


def whole_column(parts: Sequence[Any], workers: Workers = ONE_THREAD) -> Any:
    if isinstance(parts[0], np.ndarray):
        return concatenated(parts, workers=workers)
    return parts[0].concatenate(parts, workers)
