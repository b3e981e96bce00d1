"""Filling, encoding and measuring masks, pixel for pixel as pycocotools does."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pycocotools import mask as coco_mask

from detscore.formats.memory.mask_values import encode_bitmap, masks_from_values
from detscore.kernels.mask_writing import merged_string, paint


def reader_of(values, height, width):
    masks = masks_from_values(values)
    masks.sizes[:] = height, width
    return masks.reader()


def filled(polygons, height, width):
    return merged_string(reader_of([polygons], height, width), np.zeros(1, np.int64), False)


def random_polygon(rng, side):
    count = rng.choice([3, 4, 6, 12, 90])
    points = rng.uniform(-0.5 * side, 1.5 * side, (count, 2)) * rng.choice([1, 1, 0.05, 30])
    points = rng.choice([points, points.round(), points.round(1), (2 * points).round() / 2])
    if rng.random() < 0.3:
        points = points[np.sort(rng.integers(count, size=count))]  # Repeated vertices.
    if rng.random() < 0.1:
        points[:, rng.integers(2)] = points[0, 0]  # A line.
    return points.ravel().tolist()


def test_random_polygons_give_the_same_strings():
    rng = np.random.default_rng(0)
    for _ in range(3000):
        height, width = rng.integers(1, 70, 2).tolist()
        polygons = [
            random_polygon(rng, max(height, width)) for _ in range(rng.choice([1, 1, 2, 5]))
        ]
        expected = coco_mask.merge(coco_mask.frPyObjects(polygons, height, width))["counts"]
        assert filled(polygons, height, width) == expected


def test_a_huge_triangle_covers_the_image_without_being_traced():
    assert filled([[-9e7, -9e7, 9e7, -9e7, 0, 9e7]], 5, 6) == b"0n0"


def test_degenerate_polygons_are_empty():
    assert filled([[], [1, 1], [1, 1, 4, 3]], 5, 6) == filled([], 5, 6) == b"n0"


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
def test_bitmaps_encode_measure_and_decode(order, dtype):
    rng = np.random.default_rng(1)
    for _ in range(60):
        height, width = rng.integers(1, 90, 2).tolist()
        bitmap = rng.random((height, width)) < rng.choice([0, 0.001, 0.5, 0.999, 1])
        expected = coco_mask.encode(np.asfortranarray(bitmap, np.uint8))
        given = np.array(bitmap * (rng.integers(1, 256, bitmap.shape)), dtype, order=order)
        assert encode_bitmap(given) == expected

        reader = reader_of([expected], height, width)
        boxes, areas, faults = np.empty((1, 4)), np.empty(1), np.empty(1, np.uint8)
        reader.measure(0, np.ones(1, np.uint8), boxes, areas, faults)
        assert (faults[0], areas[0]) == (0, bitmap.sum())
        assert_array_equal(boxes[0], coco_mask.toBbox(expected))
        pixels = np.zeros(height * width, np.uint8)
        paint(reader, 0, pixels)
        assert_array_equal(pixels.reshape(width, height).T, bitmap)


def test_empty_runs_join_their_neighbours():
    reader = reader_of([{"size": [2, 5], "counts": [0, 0, 2, 1, 0, 2, 5, 0]}], 2, 5)
    assert merged_string(reader, np.zeros(1, np.int64), False) == b"235"
