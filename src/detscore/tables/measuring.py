"""Checks masks and poses, and derives boxes and areas from them."""

from dataclasses import replace

import numpy as np

from detscore.kernels.keypoint_overlap import PoseReader
from detscore.kernels.polygon_fill import MAX_COORDINATE, MAX_CROSSINGS
from detscore.kernels.views import MASK_PIXEL_BITS, MAX_MASK_SIDE, POLYGONS
from detscore.tables.arrays import Bools, Floats, Ints, blank
from detscore.tables.detections import AnyTable, Predictions, Table
from detscore.tables.errors import InputError
from detscore.tables.masks import Masks, whole_sizes
from detscore.workers import Workers

MAX_MASK_PIXELS = (1 << MASK_PIXEL_BITS) - 1
MASKS_PER_PIECE = 2048
POSES_PER_PIECE = 16384

# In the order of their codes in kernels/views.pxd.
MASK_FAULTS = (
    "has a corrupt run-length string (segmentation counts).",
    "has run lengths (segmentation counts) that do not add up to the mask's size.",
    f"has a polygon coordinate that is NaN or beyond the limit of {MAX_COORDINATE:,.0f}.",
    f"has polygons that cross pixel columns more than the limit of {MAX_CROSSINGS:,} times.",
    f"has a mask beyond the limit of {MAX_MASK_SIDE:,} pixels a side "
    f"and {MAX_MASK_PIXELS:,} in all.",
    "has run lengths (segmentation) without a `size` of [height, width].",
)


def measured_masks(table: Table, canvases: Ints, fill: Bools, workers: Workers) -> Masks:
    """The table's masks with their boxes and areas, and polygons on their images' `canvases`."""
    masks = table.masks
    assert masks is not None
    polygons = masks.forms == POLYGONS
    if polygons.any():
        sizes = np.where(polygons[:, None], canvases.take(table.image, axis=0), masks.sizes)
        masks = replace(masks, sizes=sizes)
    elif masks.areas is not None:
        return masks  # Run lengths measure the same on any canvas.
    filled = fill.view(np.uint8)
    boxes, areas = blank((len(table), 4)), np.empty(len(table))
    faults = np.zeros(len(table), np.uint8)
    reader = masks.reader()

    def measure(first: int) -> None:
        rows = slice(first, first + MASKS_PER_PIECE)
        reader.measure(first, filled[rows], boxes[rows], areas[rows], faults[rows])

    workers.map("Measuring masks", measure, list(range(0, len(table), MASKS_PER_PIECE)))
    if faults.any():
        row = int(np.flatnonzero(faults)[0])
        raise InputError(f"{table.describe(row)} {MASK_FAULTS[faults[row] - 1]}")
    return replace(masks, boxes_xywh=boxes, areas=areas)


def pose_extents(table: Table, workers: Workers, *, flagged_only: bool) -> tuple[Floats, Ints]:
    """The box around each row's points, and how many of them have a flag above 0."""
    points = table.keypoints
    assert points is not None
    lengths = points.lengths
    longest = lengths.max(initial=0)
    if longest % 3 or lengths.min(initial=longest) < longest:
        table.refuse(
            lengths % 3 != 0, "has keypoints that are not three numbers each (x, y and a flag)."
        )
    boxes, flagged = blank((len(table), 4)), np.empty(len(table), np.int32)

    def measure(first: int) -> None:
        rows = slice(first, first + POSES_PER_PIECE)
        reader = PoseReader(*points.arrays, longest)
        reader.measure(first, flagged_only, boxes[rows], flagged[rows])

    workers.map("Measuring poses", measure, list(range(0, len(table), POSES_PER_PIECE)))
    table.refuse(flagged < 0, "has keypoints that hold NaN or an infinite number.")
    return boxes, flagged


def with_boxes(table: AnyTable, missing: Bools, workers: Workers) -> AnyTable:
    """Gives the rows that have no box the one around their mask, or else their keypoints."""
    boxes = table.boxes_xywh
    is_predicted = isinstance(table, Predictions)
    if table.masks and (by_mask := missing & (table.masks.forms > 0)).any():
        masks = measured_masks(table, whole_sizes(table.images.sizes[:, ::-1]), by_mask, workers)
        assert masks.boxes_xywh is not None
        assert masks.areas is not None
        boxes = _where(by_mask, masks.boxes_xywh, boxes)
        table = replace(table, masks=masks)
        if is_predicted:
            table = replace(table, area=_where(by_mask, masks.areas, np.nan))  # type: ignore[call-arg]
        missing = missing & ~(by_mask & (masks.drawn | (table.keypoints is None)))
    if table.keypoints and (by_pose := missing & (table.keypoints.lengths > 0)).any():
        extents, _ = pose_extents(table, workers, flagged_only=not is_predicted)
        boxes = _where(by_pose, extents, boxes)
        missing = missing & ~by_pose
    table.refuse(missing, "has no bbox, and no segmentation or keypoints to take one from.")
    return replace(table, boxes_xywh=boxes)


def _where(rows: Bools, chosen: Floats, other: Floats | float) -> Floats:
    """Without a copy in the usual case, that all rows are chosen."""
    if rows.all():
        return chosen
    return np.where(rows if chosen.ndim == 1 else rows[:, None], chosen, other)
