"""LVIS against its own package; CrowdPose and boundary AP against faster-coco-eval."""

import copy
import importlib
import json
import sys
from unittest.mock import MagicMock

import faster_coco_eval
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pycocotools import mask as coco_mask

import detscore
from support.reference import assert_same_summary, undefined_as_nan
from support.scenes import HEIGHT, WIDTH, random_scene, write


@pytest.fixture
def lvis(monkeypatch):
    """The package needs `np.float`, and imports drawing libraries that scoring never uses."""
    monkeypatch.setattr(np, "float", float, raising=False)
    monkeypatch.setitem(sys.modules, "lvis.vis", MagicMock())
    return importlib.import_module("lvis")


def check_lvis(lvis, path, predictions, task):
    labels = lvis.LVIS(str(path))
    reference = lvis.LVISEval(labels, lvis.LVISResults(labels, copy.deepcopy(predictions)), task)
    reference.run()
    result = detscore.evaluate(path, predictions)
    assert (result.protocol.name, result.task) == ("lvis", task)
    assert 0.02 < result.map50_95 < 0.98
    assert_array_equal(
        result.curves.precision[..., 0], undefined_as_nan(reference.eval["precision"])
    )
    assert_array_equal(result.curves.recall[..., 0], undefined_as_nan(reference.eval["recall"]))
    assert_same_summary(result, list(reference.results.values()))


@pytest.mark.parametrize("task", ["bbox", "segm"])
def test_lvis_on_its_own_labels(shared, lvis, task):
    path = shared / "data/unpaired/lvis_val_100.json"
    truth, rng = json.loads(path.read_text()), np.random.default_rng(0)
    images = {image["id"]: image for image in truth["images"]}
    predictions = []
    # The first image gets more than its cap of 300.
    for each in truth["annotations"] * 2 + truth["annotations"][:1] * 320:
        image, shift = images[each["image_id"]], rng.normal(0, 0.06 * min(each["bbox"][2:]))
        label = rng.choice([each["category_id"]] * 9 + image["neg_category_ids"][:3] + [1, 2])
        shape = {"bbox": np.add(each["bbox"], [shift, shift, 0, 0]).tolist()}
        if task == "segm":
            polygons = [np.add(part, shift).tolist() for part in each["segmentation"]]
            parts = coco_mask.frPyObjects(polygons, image["height"], image["width"])
            shape = {"segmentation": coco_mask.merge(parts)}
        score = round(rng.random(), 2)
        predictions.append(
            {"image_id": image["id"], "category_id": int(label), "score": score, **shape}
        )
    check_lvis(lvis, path, predictions, task)


@pytest.mark.parametrize("seed", range(6))
def test_lvis_on_random_scenes(lvis, seed, tmp_path):
    truth, predictions = random_scene(
        seed, most=300 if seed == 0 else 8, images=3 if seed == 0 else 12
    )
    rng = np.random.default_rng(seed)
    for category, frequency in zip(truth["categories"], "rcff", strict=True):
        category["frequency"] = frequency
    for image in truth["images"]:
        for field in ("neg_category_ids", "not_exhaustive_category_ids"):
            image[field] = rng.permutation([1, 2, 3])[: rng.integers(3)].tolist()
    for each in truth["annotations"][::7]:
        each.update(rng.choice([{"ignore": 1}, {"area": 0}]))
    for each in predictions[::9]:
        each["bbox"][2] = 0
    check_lvis(lvis, write(tmp_path / "gt.json", truth), predictions, "bbox")


def faster_eval(truth, predictions, task, **options):
    labels = faster_coco_eval.COCO(copy.deepcopy(truth))
    found = labels.loadRes(copy.deepcopy(predictions))
    evaluator = faster_coco_eval.COCOeval_faster(labels, found, task, **options)
    evaluator.run()
    return evaluator


def test_crowdpose(shared):
    folder = shared / "data/crowdpose-sample"
    truth, predictions = (
        json.loads((folder / name).read_text()) for name in ("gt.json", "pred.json")
    )
    sigmas = np.array([79, 79, 72, 72, 62, 62, 107, 107, 87, 87, 89, 89, 79, 79]) / 1000
    stats = faster_eval(
        truth, predictions, "keypoints_crowd", kpt_oks_sigmas=sigmas, use_area=False
    ).stats
    result = detscore.evaluate(folder / "gt.json", folder / "pred.json")
    assert result.protocol.name == "crowdpose"
    exact = [
        result.metrics[name] for name in ("mAP50-95", "mAP50", "mAP75", "mAR@20", "mAR50", "mAR75")
    ]
    assert exact == pytest.approx(stats[:6], abs=1e-12)
    # The reference rounds these three.
    groups = [round(result.metrics[f"mAP50-95_{name}"], 4) for name in ("easy", "medium", "hard")]
    assert groups == pytest.approx(stats[6:], abs=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_boundary_on_random_scenes(seed):
    truth, predictions = random_scene(seed, "segm")
    result = detscore.evaluate(truth, predictions, task="boundary")
    assert result.map50_95 < detscore.evaluate(truth, predictions).map50_95
    reference = faster_eval(truth, predictions, "boundary", boundary_cpu_count=1).eval
    # That tool leaves the epsilon out of precision.
    assert_allclose(result.curves.precision, undefined_as_nan(reference["precision"]), atol=1e-15)
    assert_array_equal(result.curves.recall, undefined_as_nan(reference["recall"]))


def band(bitmap, depth):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(bitmap, depth), [2 * depth + 1] * 2)
    return bitmap & ~windows.all(axis=(2, 3))


@pytest.mark.parametrize(
    ("height", "width", "depth"), [(HEIGHT, WIDTH, 6), (75, 100, 2), (9, 9, 1)]
)
def test_boundary_overlap_follows_its_definition(height, width, depth):
    rng = np.random.default_rng(0)
    for _ in range(8):
        coarse = rng.random((4, 4)) < 0.7
        true = coarse[np.ix_(np.arange(height) * 4 // height, np.arange(width) * 4 // width)]
        found = np.roll(true, rng.integers(-2, 3, 2), (0, 1))
        pairs = [(true, found), (band(true, depth), band(found, depth))]
        expected = min((one & other).sum() / (one | other).sum() for one, other in pairs)
        where = {"image_id": 1, "category_id": 1}
        inputs = [{**where, "segmentation": true}], [{**where, "segmentation": found, "score": 1}]
        assert detscore.evaluate(*inputs, task="boundary", iou=0.01).matches.overlap == [expected]
