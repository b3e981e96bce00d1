"""Polygon filling, against pycocotools, and the overlap of quadrilaterals.

The input is a height, a width, an encoding and a number of vertices to a polygon, one byte each,
and then coordinates in that encoding.
"""

import numpy as np
from pycocotools import mask as coco_mask

from detscore.kernels.quad_overlap import QuadOverlap, quad_areas
from fuzz.masks import pixels_of

# Coarse ones make shared edges and corners likely; doubles reach NaN and the limits.
ENCODINGS = (("i1", 1), ("<i2", 10), ("<i4", 16), ("<f8", 1))
LARGEST_TRACED = 4000  # pycocotools walks along every edge.


def check(data: bytes) -> None:
    height, width, encoding, vertices = data[:4].ljust(4, b"\0")
    dtype, divisor = ENCODINGS[encoding % len(ENCODINGS)]
    count = len(data[4:]) // (2 * np.dtype(dtype).itemsize) * 2
    with np.errstate(all="ignore"):
        numbers = np.frombuffer(data[4:], dtype, count) / divisor
        _check_fill(numbers, 2 * (vertices + 1), height + 1, width + 1)
        if count >= 16:
            _check_quads(numbers[:16].reshape(2, 8), is_tame=divisor == 1 and dtype == "i1")


def _check_fill(numbers: np.ndarray, each: int, height: int, width: int) -> None:
    polygons = [numbers[at : at + each].tolist() for at in range(0, len(numbers), each)]
    pixels = pixels_of(polygons, height, width)
    assert (pixels is not None) == (np.abs(numbers) <= 1e8).all()
    # pycocotools takes a polygon of two vertices for a box.
    if polygons and len(polygons[0]) > 4 and (np.abs(numbers) < LARGEST_TRACED).all():
        expected = coco_mask.merge(coco_mask.frPyObjects(polygons, height, width))
        assert coco_mask.encode(np.asfortranarray(pixels))["counts"] == expected["counts"]


def _check_quads(corners: np.ndarray, *, is_tame: bool) -> None:
    points, areas, table = corners.reshape(2, 4, 2), np.empty(2), np.empty((2, 2))
    hulls = np.hstack([points.min(axis=1), np.ptp(points, axis=1)])
    quad_areas(corners, areas)
    overlap = QuadOverlap(hulls, corners, areas, hulls, corners, areas)
    overlap.all_pairs(np.zeros(2, np.uint8), table)
    if (np.abs(corners) <= 1e8).all():
        assert ((table >= 0) & (table <= 1 + 1e-9)).all()
    if is_tame:
        assert abs(table[0, 1] - table[1, 0]) < 1e-9
        assert np.allclose(table.diagonal(), areas > 0)
