"""Columns of shapes from the vertices of polygons and quadrilaterals."""

from typing import Any

import numpy as np

from detscore.kernels.views import NO_MASK, POLYGONS
from detscore.tables.arrays import Floats
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged


def oriented_columns(corners: Floats) -> dict[str, Any]:
    """`corners` and their upright hulls, from eight numbers to a row."""
    corners = np.ascontiguousarray(corners).reshape(-1, 4, 2)
    first, second, third, fourth = corners.transpose(1, 0, 2)
    low = np.minimum(np.minimum(first, second), np.minimum(third, fourth))
    high = np.maximum(np.maximum(first, second), np.maximum(third, fourth))
    return {"corners": corners, "boxes_xywh": np.hstack([low, high - low])}


def rotated_corners(boxes: Floats) -> Floats:
    """(N, 4, 2) from centre, width, height and an angle in radians, clockwise on the screen."""
    cos, sin = np.cos(boxes[:, 4]), np.sin(boxes[:, 4])
    along = np.column_stack([cos, sin]) * boxes[:, 2:3] / 2
    across = np.column_stack([-sin, cos]) * boxes[:, 3:4] / 2
    reaches = [-along - across, along - across, along + across, across - along]
    corners: Floats = boxes[:, None, :2] + np.stack(reaches, axis=1)
    return corners


def polygon_hulls(polygons: Ragged) -> Floats:
    """The box around each row's x, y pairs; zeros for an empty row."""
    polygons = polygons.compact()
    drawn = polygons.lengths > 0
    boxes = np.zeros((len(polygons), 4))
    if drawn.any():
        points, firsts = polygons.values.reshape(-1, 2), polygons.starts[drawn] // 2
        low = np.minimum.reduceat(points, firsts)
        boxes[drawn] = np.hstack([low, np.maximum.reduceat(points, firsts) - low])
    return boxes


def polygon_masks(polygons: Ragged) -> Masks:
    """One polygon to a row. An empty row has no mask."""
    polygons = polygons.compact()
    lengths = polygons.lengths
    drawn = lengths > 0
    numbers = np.insert(polygons.values, polygons.starts[drawn], lengths[drawn])
    blank = Masks.none(len(polygons))
    forms = np.where(drawn, POLYGONS, NO_MASK).astype(np.uint8)
    return Masks(
        forms, blank.sizes, blank.characters, Ragged.from_lengths(numbers, lengths + drawn)
    )


def quadrilaterals(masks: Masks) -> Floats | None:
    """(N, 4, 2), if every mask is one polygon of four vertices, with or without a closing one."""
    numbers = masks.numbers
    if not (len(masks) and ((masks.forms == POLYGONS) & np.isin(numbers.lengths, (9, 11))).all()):
        return None
    corners = numbers.values[numbers.starts[:, None] + np.arange(1, 9)].reshape(-1, 4, 2)
    last = numbers.values[numbers.stops[:, None] + np.arange(-2, 0)]
    is_whole = numbers.values[numbers.starts] == numbers.lengths - 1
    is_closed = (numbers.lengths == 9) | (last == corners[:, 0]).all(axis=1)
    return corners if (is_whole & is_closed).all() else None
