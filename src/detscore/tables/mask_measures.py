"""Checks masks, and finds their boxes and areas."""

from dataclasses import replace

import numpy as np

from detscore.kernels.polygon_fill import MAX_COORDINATE, MAX_CROSSINGS
from detscore.kernels.views import MASK_PIXEL_BITS, MAX_MASK_SIDE, POLYGONS
from detscore.tables.arrays import Bools, Ints, zeroed
from detscore.tables.detections import Table
from detscore.tables.errors import InputError
from detscore.tables.masks import Masks
from detscore.workers import Workers

MAX_MASK_PIXELS = (1 << MASK_PIXEL_BITS) - 1
MASKS_PER_PIECE = 2048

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
    boxes, areas = zeroed((len(table), 4)), np.empty(len(table))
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
