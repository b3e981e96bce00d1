"""COCO scenes as a training loop has them: a dict of arrays for each image."""

import numpy as np
from numpy.testing import assert_equal
from pycocotools import mask as coco_mask

from detscore import Evaluator
from support.scenes import HEIGHT, WIDTH

COLUMNS = {
    "bbox": "boxes",
    "score": "scores",
    "segmentation": "masks",
    "poly": "corners",
    **{name: name for name in ("area", "iscrowd", "difficult", "keypoints", "num_keypoints")},
}


def image_dicts(truth, found, *, ids=True):
    """A (target, output) pair for each image, with boxes as xywh."""
    pairs = []
    for image in truth["images"]:
        target = _arrays([each for each in truth["annotations"] if each["image_id"] == image["id"]])
        target |= {name: value for name, value in image.items() if name != "id"}
        if ids:
            target["image_id"] = image["id"]
        output = _arrays([each for each in found if each["image_id"] == image["id"]])
        pairs.append((target, {"scores": np.empty(0), **output}))
    return pairs


def _arrays(records):
    arrays = {"labels": np.array([each["category_id"] for each in records], np.int64)}
    if not records:
        return arrays | {"boxes": np.empty((0, 4))}
    for field, name in COLUMNS.items():
        if field in records[0]:
            values = [each[field] for each in records]
            arrays[name] = values if name == "masks" else np.array(values)
    return arrays


def with_bitmaps(image):
    def runs(mask):
        if isinstance(mask, list):
            return coco_mask.merge(coco_mask.frPyObjects(mask, HEIGHT, WIDTH))
        is_string = isinstance(mask["counts"], str)
        return mask if is_string else coco_mask.frPyObjects(mask, HEIGHT, WIDTH)

    bitmaps = [coco_mask.decode(runs(mask)) for mask in image.get("masks", [])]
    return image | {"masks": np.array(bitmaps, bool).reshape(-1, HEIGHT, WIDTH)}


def fed(pairs, size=4, **options):
    evaluator = Evaluator(**{"box_format": "xywh", **options})
    for first in range(0, len(pairs), size):
        evaluator.update(*zip(*pairs[first : first + size], strict=True))
    return evaluator


def assert_same_bits(result, expected):
    assert_equal(result.metrics, expected.metrics)
    assert_equal(result.curves.precision, expected.curves.precision)
    assert_equal(result.curves.recall, expected.curves.recall)
    assert_equal(vars(result.operating_point), vars(expected.operating_point))
    assert_equal(
        {name: vars(each) for name, each in result.per_class.items()},
        {name: vars(each) for name, each in expected.per_class.items()},
    )
