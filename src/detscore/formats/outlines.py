"""Columns of shapes from the vertices of polygons and quadrilaterals."""

from dataclasses import replace
from typing import Any

import numpy as np

from detscore.kernels.views import NO_MASK, POLYGONS
from detscore.tables.arrays import Floats
from detscore.tables.detections import AnyTable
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
    from detscore.kernels.points import hulls

    boxes = np.empty((len(polygons), 4))
    hulls(polygons.values, polygons.starts, polygons.stops, boxes)
    return boxes


def polygon_masks(polygons: Ragged) -> Masks:
    """One polygon to a row. An empty row has no mask."""
    polygons = polygons.compact()
    starts = polygons.starts + np.arange(len(polygons)) + 1
    values = np.insert(polygons.values, polygons.starts, 0)
    return polygon_masks_in_place(Ragged(values, starts, starts + polygons.lengths))


def polygon_masks_in_place(polygons: Ragged) -> Masks:
    """Spares a copy where the value before each row is free: it becomes the polygon's length."""
    drawn, blank = polygons.lengths > 0, Masks.none(len(polygons))
    polygons.values[polygons.starts[drawn] - 1] = polygons.lengths[drawn]
    numbers = Ragged(polygons.values, polygons.starts - drawn, polygons.stops)
    forms = np.where(drawn, POLYGONS, NO_MASK).astype(np.uint8)
    return Masks(forms, blank.sizes, blank.characters, numbers)


def with_corners(table: AnyTable) -> AnyTable:
    """Masks that are all quadrilaterals are oriented boxes too."""
    if table.corners is not None or not table.masks:
        return table
    return replace(table, corners=quadrilaterals(table.masks))


def quadrilaterals(masks: Masks) -> Floats | None:
    """(N, 4, 2), if every mask is one polygon of four vertices, with or without a closing one."""
    numbers = masks.numbers
    has_four = (numbers.lengths == 9) | (numbers.lengths == 11)
    if not (len(masks) and (has_four & (masks.forms == POLYGONS)).all()):
        return None
    corners = numbers.values[numbers.starts[:, None] + np.arange(1, 9)].reshape(-1, 4, 2)
    last = numbers.values[numbers.stops[:, None] + np.arange(-2, 0)]
    is_whole = numbers.values[numbers.starts] == numbers.lengths - 1
    is_closed = (numbers.lengths == 9) | (last == corners[:, 0]).all(axis=1)
    return corners if (is_whole & is_closed).all() else None
