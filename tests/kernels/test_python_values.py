"""Records in memory: what the fast way for plain dicts must leave to the careful one."""

import random

import numpy as np
import pytest

from detscore import InputError
from detscore.formats.coco.in_memory import document_in_memory
from detscore.formats.coco.schema import annotation_schema


def read(records):
    return document_in_memory(
        records, "given", annotation_schema(["masks", "keypoints"])
    ).annotations


@pytest.mark.parametrize("key", [2**53 - 1, 2**53, 2**53 + 1, -(2**53) - 1, 2**63, -(2**70)])
def test_an_id_keeps_its_last_digit(key):
    assert read([{"image_id": 0}, {"image_id": key}]).labels("image_id").values == [0, key]


def test_keys_come_in_any_order_and_none_is_absent():
    rng = random.Random(0)
    others = dict.fromkeys("abcdefghijklmnopqr", 0)
    given = [{"score": n, "area": -n if n % 3 else None, **others} for n in range(50)]
    records = read([dict(rng.sample(list(each.items()), len(each))) for each in given])
    assert records.numbers("score", 0).tolist() == list(range(50))
    assert records.numbers("area", 7).tolist() == [-n if n % 3 else 7 for n in range(50)]


def test_a_box_may_hold_numpys_numbers():
    boxes = read([{"bbox": [1, 2, 3, 4]}, {"bbox": [5, np.float32(6), 7, 8]}]).columns["bbox"]
    assert boxes.tolist() == [[1, 2, 3, 4], [5, 6, 7, 8]]


@pytest.mark.parametrize("count", [3, 5])
def test_a_box_of_another_length_is_refused(count):
    with pytest.raises(InputError, match=r"given\[1\]: bbox must be four numbers"):
        read([{"bbox": [1] * 4}, {"bbox": [1] * count}])


@pytest.mark.parametrize("point", [list, tuple])
def test_keypoints_may_come_point_by_point(point):
    column = read([{"keypoints": [point([1, 2, 2]), point([3, 4, 0])]}]).columns["keypoints"]
    assert column.packed().tolist() == [1, 2, 2, 3, 4, 0]


@pytest.mark.parametrize("polygon", [list, tuple, np.array])
def test_polygons_stay_apart(polygon):
    given = [polygon([1, 2, 3, 4, 5, 6]), polygon([6, 5, 4, 3, 2, 1])]
    numbers = read([{"segmentation": given}]).columns["segmentation"].numbers
    assert numbers.packed().tolist() == [6, 1, 2, 3, 4, 5, 6, 6, 6, 5, 4, 3, 2, 1]
