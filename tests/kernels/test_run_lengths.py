"""The decoder's and the intersection's shortcuts, on runs made to fall on their edges."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pycocotools import mask as coco_mask

from detscore.formats.memory.mask_values import masks_from_values
from detscore.kernels.mask_overlap import MaskOverlap
from detscore.kernels.mask_writing import merged_string
from detscore.kernels.views import CORRUPT_STRING, MAX_MASK_SIDE, SOUND, TOO_LARGE, WRONG_TOTAL


def measured(masks):
    """The reader, the boxes, the areas and the faults."""
    reader, count = masks_from_values(masks).reader(), len(masks)
    boxes, areas, faults = np.zeros((count, 4)), np.zeros(count), np.zeros(count, np.uint8)
    reader.measure(0, np.ones(count, np.uint8), boxes, areas, faults)
    return reader, boxes, areas, faults


def compressed(runs, height, width):
    return coco_mask.frPyObjects({"size": [height, width], "counts": runs}, height, width)


def sparse_masks(count, height, width):
    rng = np.random.default_rng(0)
    shares = rng.choice([0.02, 0.05, 0.3, 0.7], count)
    return coco_mask.encode(
        np.asfortranarray(rng.random((height, width, count)) < shares, np.uint8)
    )


def test_short_and_empty_runs_decode_to_the_same_pixels():
    rng = np.random.default_rng(0)
    lists = [rng.choice([0, 0, 1, 2, 3, 17, 40], rng.integers(1, 16)).tolist() for _ in range(400)]
    masks = [compressed(runs, sum(runs), 1) for runs in lists if sum(runs)]
    reader, _, _, faults = measured(masks)
    assert not faults.any()
    for row, runs in enumerate(filter(sum, lists)):
        pixels = np.repeat(np.arange(len(runs), dtype=np.uint8) % 2, runs)[:, None]
        expected = coco_mask.encode(np.asfortranarray(pixels))["counts"]
        assert merged_string(reader, np.array([row], np.int64), False) == expected


@pytest.mark.parametrize(
    ("counts", "pixels", "fault"),
    [
        ("11111", 7, SOUND),
        ("11111", 6, WRONG_TOTAL),
        ("11111", 8, WRONG_TOTAL),
        # N takes 2 from the run before last, which leaves -1 and still gives the right total.
        ("111N1", 4, CORRUPT_STRING),
        ("1111N2", 8, CORRUPT_STRING),
        ("1p0", 1, CORRUPT_STRING),
        ("1P", 1, CORRUPT_STRING),
    ],
)
def test_faulty_strings(counts, pixels, fault):
    assert measured([{"size": [pixels, 1], "counts": counts}])[3] == fault


def test_the_longest_side_is_allowed():
    masks = [{"size": [1, side], "counts": [side]} for side in (MAX_MASK_SIDE, MAX_MASK_SIDE + 1)]
    assert measured(masks)[3].tolist() == [SOUND, TOO_LARGE]


@pytest.mark.parametrize("size", [(1, 30), (3, 12), (7, 9)])
def test_boxes_and_areas_of_scattered_pixels(size):
    masks = sparse_masks(300, *size)
    _, boxes, areas, _ = measured(masks)
    assert_array_equal(boxes, coco_mask.toBbox(masks))
    assert areas.tolist() == [coco_mask.area(mask) for mask in masks]


def test_overlaps_of_scattered_pixels():
    masks = sparse_masks(40, 7, 9)
    reader, boxes, areas, _ = measured(masks)
    overlaps, crowds = np.empty((40, 40)), np.arange(40, dtype=np.uint8) % 2
    kernel = MaskOverlap(reader, boxes, reader, boxes, areas, np.empty(0, np.int32))
    kernel.all_pairs(crowds, overlaps)
    assert_array_equal(overlaps, coco_mask.iou(masks, masks, crowds))
