import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pycocotools import mask as coco_mask

from detscore import InputError, average_precision, box_iou

OVERLAPS = np.array([0.91, 0.66, 0.48, 0.72, 0.53, 0.31, 0.87, 0.12, 0.22, 0.09])


@pytest.mark.parametrize(
    ("hits", "objects", "expected"),
    [
        ([1, 1, 0, 1, 0, 1, 0, 0], 5, (0.686469, 0.704545, 0.683333)),
        ([1, 1, 0, 1, 0, 1, 0, 1, 0, 1], 7, (0.659901, 0.637879, 0.663095)),
        (OVERLAPS >= 0.5, 5, (0.864215, 0.875325, 0.862857)),
        (OVERLAPS >= 0.75, 5, (0.264498, 0.324675, 0.257143)),
        ([True], 2, (51 / 101, 6 / 11, 0.5)),
        ([1] * 7, 10, (70 / 101, 7 / 11, 0.7)),  # A recall of 7/10 misses both grids' 0.7.
        ([], 3, (0, 0, 0)),
    ],
)
def test_average_precision(hits, objects, expected):
    methods = ("101-point", "11-point", "all-point")
    found = [average_precision(hits, objects, interpolation=method) for method in methods]
    assert found == pytest.approx(expected, abs=1e-6)


def test_average_precision_is_undefined_without_objects():
    assert np.isnan(average_precision([False], n_ground_truth=0))


@pytest.mark.parametrize(
    ("hits", "objects"), [([1, 1], 1), ([0.9, 0.2], 2), ([[1]], 1), ([1], 1.5)]
)
def test_average_precision_refuses(hits, objects):
    with pytest.raises(InputError):
        average_precision(hits, objects)


def test_box_iou_equals_pycocotools():
    boxes, others = np.random.default_rng(0).uniform(-5, 50, (2, 60, 4))
    expected = coco_mask.iou(boxes[:40], others, [0] * 60)
    assert_array_equal(box_iou(boxes[:40], others, box_format="xywh"), expected)


def test_box_iou_layouts():
    assert box_iou([0, 0, 4, 4], [[2, 0, 6, 4]]).tolist() == [[1 / 3]]
    assert box_iou([[2, 2, 4, 4]], [[3, 2, 2, 4]], box_format="cxcywh").tolist() == [[0.5]]
    assert box_iou([], [[0, 0, 1, 1]]).shape == (0, 1)
    with pytest.raises(InputError, match=r"\(N, 4\)"):
        box_iou([[0, 0, 1, 1, 0.9]], [[0, 0, 1, 1]])
