"""The boxes and other shapes that a table's columns make."""

from collections.abc import Collection
from typing import Any

import numpy as np

from detscore.formats.joining.units import are_normalised
from detscore.formats.memory.boxes import made_xywh
from detscore.formats.outlines import oriented_columns, rotated_corners
from detscore.formats.tabular import nested
from detscore.formats.tabular.roles import (
    BOX_LAYOUTS,
    VERTICES,
    box_layout,
)
from detscore.formats.tabular.sheet import Sheet
from detscore.tables.arrays import Floats
from detscore.tables.detections import AnyTable
from detscore.tables.errors import InputError
from detscore.tables.tasks import SHAPES

MEASURABLE = ("segmentation", "counts", "keypoints")


def shapes_in(sheet: Sheet, wanted: Collection[str]) -> tuple[dict[str, Any], bool]:
    """The columns of shapes, with NaN for a missing box, and whether they are normalised."""
    roles, layout = sheet.roles, box_layout(sheet.roles)
    if len(layout) > 1:
        numbers = sheet.numbers(*layout)
    elif layout:
        numbers = nested.fixed_lists(sheet, layout[0], 4)
    else:
        numbers = np.full((len(sheet), 4), np.nan)
    boxes = made_xywh(numbers, BOX_LAYOUTS.get(layout, "xywh"))
    corners = _corners(sheet, boxes)
    columns: dict[str, Any] = {"boxes_xywh": boxes}
    if corners is not None:
        columns = oriented_columns(corners)
    if roles.keys() & {*MEASURABLE} and len(sheet) and np.isnan(columns["boxes_xywh"].min()):
        wanted = SHAPES
    if {"masks", "corners"} & {*wanted} and roles.keys() & {"segmentation", "counts"}:
        columns["masks"] = nested.masks_in(sheet)
    if "keypoints" in wanted and "keypoints" in roles:
        columns["keypoints"] = nested.number_lists(sheet, "keypoints")
    stored = sheet.stored.get("normalised")
    is_known = stored is not None or layout == ("bbox",) or not len(sheet)
    normalised = bool(stored) if is_known else are_normalised(columns["boxes_xywh"])
    if normalised and not is_known and layout == ("x", "y", "w", "h"):
        raise InputError(
            f"{sheet.source.name} has normalised x and y, which may be a box's centre or its "
            f"corner. Give --columns cx={roles['x']},cy={roles['y']} or "
            f"--columns xmin={roles['x']},ymin={roles['y']}."
        )
    masks = columns.get("masks")
    if normalised and masks and len(masks.numbers.values):
        outlined = masks.numbers.lengths > 0
        is_whole = (
            masks.numbers.values[masks.numbers.starts * outlined] == masks.numbers.lengths - 1
        )
        sheet.refuse(
            outlined & ~is_whole, "has a normalised box, but a mask that is not one polygon."
        )
    return columns, normalised


def _corners(sheet: Sheet, boxes_xywh: Floats) -> Floats | None:
    roles = sheet.roles
    if "x4" in roles:
        return sheet.numbers(*VERTICES)
    if "corners" in roles:
        return nested.fixed_lists(sheet, "corners", 8)
    if "rbox" in roles:
        return rotated_corners(nested.fixed_lists(sheet, "rbox", 5))
    if "angle_radians" in roles:
        angles = sheet.numbers("angle_radians")
    elif "angle_degrees" in roles:
        angles = np.radians(sheet.numbers("angle_degrees"))
    else:
        return None
    sides = boxes_xywh[:, 2:]
    return rotated_corners(np.hstack([boxes_xywh[:, :2] + sides / 2, sides, angles]))


def with_missing_boxes(table: AnyTable, sheet: Sheet) -> AnyTable:
    """A row without a box takes the one around its mask or its keypoints."""
    if not np.isnan(table.smallest_side):  # The checks need it anyway, so this costs no pass.
        return table
    from detscore.tables.missing_boxes import with_boxes

    gaps = np.isnan(table.boxes_xywh)
    missing = np.asarray(gaps.all(axis=1) & (table.corners is None))
    sheet.refuse(~missing & gaps.any(axis=1), "has a box that lacks a number, or holds NaN.")
    return with_boxes(table, missing, sheet.workers)
