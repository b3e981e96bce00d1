"""Whole arrays, bit for bit: equal means can hide unequal curves."""

import json

import numpy as np
import pytest

import detscore
from support.reference import assert_same_curves, assert_same_summary, pycocotools_eval
from support.scenes import random_scene, write


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
def test_random_scenes(task, seed, tmp_path):
    truth, predictions = random_scene(seed, task)
    reference = pycocotools_eval(truth, predictions, task)
    files = write(tmp_path / "gt.json", truth), write(tmp_path / "pred.json", predictions)
    for inputs in (files, (truth, predictions)):
        result = detscore.evaluate(*inputs)
        assert result.task == task
        assert_same_curves(result, reference)
        assert_same_summary(result, reference.stats)


@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
def test_crowded_images_where_the_cap_cuts(task):
    truth, predictions = random_scene(1, task, images=3, classes=1, most=220)
    result = detscore.evaluate(truth, predictions, max_dets=20 if task == "keypoints" else 100)
    assert "dropped" in result.matches.outcome
    assert_same_curves(result, pycocotools_eval(truth, predictions, task))


@pytest.mark.parametrize(
    "thresholds", [[0.5], [0, 0.1, 1], [0.3, 0.5, 0.7], np.linspace(0.05, 1, 39).tolist()]
)
@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
def test_other_thresholds(task, thresholds):
    truth, predictions = random_scene(2, task)
    reference = pycocotools_eval(truth, predictions, task, iouThrs=np.array(thresholds))
    assert_same_curves(detscore.evaluate(truth, predictions, iou=thresholds), reference)


def test_other_cap_and_size_ranges():
    truth, predictions = random_scene(3, classes=1, most=30)
    areas = [[0, 1e10], [0, 256], [200, 5000], [5000, 1e10]]
    reference = pycocotools_eval(truth, predictions, maxDets=[1, 10, 15], areaRng=areas)
    sizes = "tiny=0:256,middling=200:5000,rest=5000:"
    result = detscore.evaluate(truth, predictions, max_dets=15, size_ranges=sizes)
    assert_same_curves(result, reference)
    assert {"mAP50-95_tiny", "mAR_rest", "mAR@15"} < result.metrics.keys()


def test_subsets_of_images_classes_and_scores():
    truth, predictions = random_scene(4)
    images = [image["id"] for image in truth["images"][:7]]
    confident = [each for each in predictions if each["score"] >= 0.3]
    reference = pycocotools_eval(truth, confident, imgIds=images, catIds=[1, 3])
    result = detscore.evaluate(
        truth, predictions, only_images=images, classes=["class 0", 3], min_score=0.3
    )
    assert_same_curves(result, reference)


def test_class_agnostic():
    truth, predictions = random_scene(5, ties=False)
    truth["annotations"].sort(key=lambda each: each["category_id"])
    reference = pycocotools_eval(truth, predictions, useCats=0)
    assert_same_curves(detscore.evaluate(truth, predictions, class_agnostic=True), reference)


def test_scores_that_differ_only_in_their_last_bits_or_their_sign():
    truth, predictions = random_scene(6, images=40)
    rng = np.random.default_rng(6)
    for each in predictions:
        nearby = 0.5 + int(rng.integers(40)) * 2.0**-53
        each["score"] = float(rng.choice([nearby, nearby, -nearby, 0.0, -0.0, 1e300, 5e-324]))
    assert_same_curves(detscore.evaluate(truth, predictions), pycocotools_eval(truth, predictions))


@pytest.mark.parametrize(
    ("folder", "name", "task"),
    [
        ("coco-val2014-fake100", "pred_bbox.json", "bbox"),
        ("coco-val2014-fake100", "pred_segm.json", "segm"),
        ("coco-val2014-fake100", "pred_segm.json", "bbox"),
        ("coco-bbox-voc2007", "pred.json", "bbox"),
        ("coco-bbox-retail", "pred.json", "bbox"),
        ("coco-segm-elevator", "pred.json", "bbox"),
        ("coco-segm-elevator", "pred.json", "segm"),
        ("coco-keypoints-openpose", "pred.json", "keypoints"),
        ("coco-keypoints-openpose", "pred.json", "bbox"),
        ("coco-keypoints-one-image", "pred.json", "keypoints"),
        ("coco-keypoints-one-image", "pred.json", "bbox"),
    ],
)
def test_real_sets(shared, folder, name, task):
    files = shared / "data" / folder / "gt.json", shared / "data" / folder / name
    truth, predictions = (json.loads(path.read_text()) for path in files)
    # The two departures: id 0 is an id like any other, and a mask is sized by its pixels.
    for each in truth["annotations"]:
        each["id"] += 1
    for each in predictions if task == "segm" else ():
        each.pop("bbox", None)
    reference = pycocotools_eval(truth, predictions, task)
    result = detscore.evaluate(*files, task=task)
    assert_same_curves(result, reference)
    assert_same_summary(result, reference.stats)


@pytest.mark.parametrize(("name", "published"), [("pred_bbox", 0.505), ("pred_segm", 0.320)])
def test_published_figures(shared, name, published):
    folder = shared / "data/coco-val2014-fake100"
    result = detscore.evaluate(folder / "gt.json", folder / f"{name}.json")
    assert round(result.map50_95, 3) == published


def test_predictions_with_ids_of_their_own(shared):
    folder = shared / "data/voc100-many-formats"
    expected = json.loads((folder / "expected.json").read_text())["results"][0]
    result = detscore.evaluate(folder / expected["gt"], folder / expected["pred"])
    assert_same_summary(result, expected["stats"])
