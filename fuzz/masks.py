"""What the two mask targets share: from a COCO value to pixels, through every mask kernel."""

import numpy as np

from detscore.formats.memory.mask_values import encode_bitmap, masks_from_values
from detscore.kernels.mask_overlap import MaskOverlap
from detscore.kernels.mask_writing import merged_string, paint


def pixels_of(value: object, height: int, width: int) -> np.ndarray | None:
    """None if the mask is refused. Else its area, box, string and overlap must fit its pixels."""
    masks = masks_from_values([value])
    masks.sizes[:] = height, width
    reader = masks.reader()
    boxes, areas, faults = np.zeros((1, 4)), np.empty(1), np.empty(1, np.uint8)
    reader.measure(0, np.ones(1, np.uint8), boxes, areas, faults)
    if faults[0]:
        return None
    by_columns = np.zeros(height * width, np.uint8)
    paint(reader, 0, by_columns)
    pixels = by_columns.reshape(width, height).T
    y, x = np.nonzero(pixels)
    assert areas[0] == len(x)
    if len(x):
        assert boxes[0].tolist() == [x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1]
    assert merged_string(reader, np.zeros(2, np.int64), True) == encode_bitmap(pixels)["counts"]
    with_itself, depths = np.empty((1, 1)), np.array([1 + height % 5], np.int32)
    overlap = MaskOverlap(reader, boxes, reader, boxes, areas, depths)
    overlap.all_pairs(np.zeros(1, np.uint8), with_itself)
    assert with_itself[0, 0] == (len(x) > 0)
    return pixels
