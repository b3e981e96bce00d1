"""The layouts in which four numbers give a box."""

from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from detscore.formats.memory.arrays import as_array
from detscore.tables.arrays import Floats
from detscore.tables.errors import InputError, listed, quoted

BoxFormat: TypeAlias = Literal["xyxy", "xywh", "cxcywh"]


def as_xywh(given: Any, box_format: str, name: str) -> Floats:
    """A new (N, 4) array. One box may be given without the list around it."""
    if box_format not in get_args(BoxFormat):
        raise InputError(
            f"box_format must be one of {listed(get_args(BoxFormat))}, not {quoted(box_format)}."
        )
    try:
        boxes = np.array(as_array(given), np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers, four for each box.") from None
    if boxes.size and (boxes.ndim not in (1, 2) or boxes.shape[-1] != 4):
        raise InputError(f"{name} must have the shape (N, 4), not {boxes.shape}.")
    return made_xywh(boxes.reshape(-1, 4), box_format)


def made_xywh(boxes: Floats, box_format: str) -> Floats:
    """Changes an (N, 4) array in place."""
    if box_format == "xywh":
        return boxes
    with np.errstate(invalid="ignore", over="ignore"):  # Such boxes are refused later, by name.
        for near, far in (boxes.T[::2], boxes.T[1::2]):  # NumPy is slow on rows of two.
            if box_format == "xyxy":
                far -= near
            else:
                near -= far / 2
    return boxes
