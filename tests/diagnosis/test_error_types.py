"""Error types against tidecv, and against scoring the fixed predictions outright."""

import copy
import json
import sys
from collections import Counter
from unittest.mock import MagicMock, patch

import numpy as np
import pytest
from pycocotools.coco import COCO

from detscore import Protocol, diagnose, evaluate
from detscore.scoring.curves import INTERPOLATIONS
from support.scenes import box, random_scene, truth_of

TIDE = Protocol(
    name="tide", iou_thresholds=(0.5,), equal_overlaps="first", max_dets=100, cap_scope="image"
)
REAL_SETS = {
    "coco-bbox-retail": ("gt.json", "pred.json", "bbox"),
    "coco-bbox-voc2007": ("gt.json", "pred.json", "bbox"),
    "coco-segm-elevator": ("gt.json", "pred.json", "segm"),
    "coco-val2014-fake100": ("gt.json", "pred_bbox.json", "bbox"),
}


@pytest.fixture(scope="module")
def tidecv():
    """It imports its drawing and download packages at once, though scoring needs none of them."""
    unused = "cv2", "appdirs", "pandas", "seaborn", "matplotlib", "matplotlib.pyplot"
    with patch.dict(sys.modules, {name: MagicMock() for name in (*unused, "matplotlib.lines")}):
        import tidecv
    return tidecv


@pytest.fixture
def tide_grid(monkeypatch):
    """TIDE samples recall at k / 100, and COCO at k x 0.01."""
    method, _ = INTERPOLATIONS["101-point"]
    monkeypatch.setitem(INTERPOLATIONS, "101-point", (method, np.arange(101) / 100))


def run_tide(tidecv, truth, predictions, task="bbox"):
    labels, found = tidecv.Data("labels"), tidecv.Data("found")
    index = COCO()
    index.imgs = {image["id"]: image for image in truth["images"]}
    for key in sorted(index.imgs):
        labels.add_image(key, str(key))

    def shapes(record):
        return record.get("bbox"), index.annToRLE(record) if task == "segm" else None

    for each in truth["annotations"]:
        add = labels.add_ignore_region if each.get("iscrowd") else labels.add_ground_truth
        add(each["image_id"], each["category_id"], *shapes(each))
    for each in predictions:
        found.add_detection(each["image_id"], each["category_id"], each["score"], *shapes(each))
    return tidecv.TIDE().evaluate(labels, found, mode="mask" if task == "segm" else "bbox")


def tide_counts(run):
    """Without the predictions that a crowd absorbs, which TIDE types too."""
    counted = (e for e in run.errors if not hasattr(e, "pred") or e.pred["used"] is not None)
    return Counter(error.short_name.lower() for error in counted)


def tide_gains(run):
    return {kind.short_name.lower(): gain / 100 for kind, gain in run.fix_main_errors().items()}


def assert_as_tide(tidecv, truth, predictions, task):
    run = run_tide(tidecv, truth, predictions, task)
    errors = diagnose(evaluate(truth, predictions, task=task, protocol=TIDE)).errors
    assert Counter({name: each.count for name, each in errors.items()}) == tide_counts(run)
    gains = {name: each.gain for name, each in errors.items()}
    assert gains == pytest.approx(tide_gains(run), abs=1e-12)


def untied(predictions):
    """TIDE's fixed lists put errors ahead of hits that have the same score."""
    ranked = sorted(predictions, key=lambda each: -each["score"])
    return [each | {"score": 1 - rank / len(ranked)} for rank, each in enumerate(ranked)]


@pytest.mark.usefixtures("tide_grid")
@pytest.mark.parametrize("task", ["bbox", "segm"])
@pytest.mark.parametrize("seed", range(8))
def test_seeded_scenes_equal_tidecv(tidecv, seed, task):
    assert_as_tide(tidecv, *random_scene(seed, task, images=25, ties=False, crowds=False), task)


@pytest.mark.usefixtures("tide_grid")
@pytest.mark.parametrize("name", REAL_SETS)
def test_real_sets_equal_tidecv(tidecv, shared, name):
    *paths, task = REAL_SETS[name]
    truth, predictions = (json.loads((shared / "data" / name / p).read_text()) for p in paths)
    # TIDE would take a class that has no objects into the mean, as 0.
    labelled = {each["category_id"] for each in truth["annotations"]}
    predictions = [each for each in predictions if each["category_id"] in labelled]
    assert_as_tide(tidecv, truth, untied(predictions), task)


def test_one_error_of_each_type():
    labels = [box(1, 1, [x, 0, 20, 20]) for x in (0, 40, 80, 120)] + [box(1, 2, [160, 0, 20, 20])]
    found = [
        box(1, 1, [0, 0, 20, 20], score=0.9),
        box(1, 1, [1, 0, 20, 20], score=0.8),
        box(1, 1, [50, 0, 20, 20], score=0.7),
        box(1, 2, [80, 0, 20, 20], score=0.6),
        box(1, 1, [170, 0, 20, 20], score=0.5),
        box(1, 1, [0, 99, 20, 20], score=0.4),
    ]
    errors = diagnose(evaluate(truth_of(labels, classes=("cat", "dog")), found)).errors
    assert errors.type.tolist() == ["tp", "dupe", "loc", "cls", "both", "bkg"]
    assert errors.target.tolist() == [-1, 0, 1, 2, 4, -1]
    assert errors.missed.tolist() == [False, False, False, True, True]


@pytest.mark.parametrize("protocol", ["coco", "voc07", "voc", "ultralytics", "yolov5"])
@pytest.mark.parametrize(("name", "seed"), [("bkg", 1), ("both", 2), ("dupe", 3)])
def test_a_gain_is_that_of_deleting_those_predictions(protocol, name, seed):
    truth, found = random_scene(seed, images=30)
    result = evaluate(truth, found, protocol=protocol)
    errors = diagnose(result).errors
    kept = [each for each, kind in zip(found, errors.type, strict=True) if kind != name]
    gain = evaluate(truth, kept, protocol=protocol).map50 - result.map50
    assert gain > 0
    assert errors[name] == (len(found) - len(kept), pytest.approx(gain, abs=1e-12))


def test_predictions_on_a_crowd_are_no_errors(tidecv):
    truth = truth_of([box(1, 1, [0, 0, 99, 99], iscrowd=1), box(1, 1, [150, 0, 9, 9])])
    found = [box(1, 1, [5, 5, 9, 9], score=0.9), box(1, 1, [150, 0, 9, 9], score=0.8)]
    assert len(run_tide(tidecv, copy.deepcopy(truth), found).errors) == 1
    assert diagnose(evaluate(truth, found)).errors.type.tolist() == ["ignored", "tp"]


def test_poses_of_unequal_skeletons_are_never_compared():
    def pose(label, count, **fields):
        points = [value for at in range(count) for value in (10 + at, 10 + at, 2)]
        return box(1, label, [0, 0, 40, 40], keypoints=points, **fields)

    truth = truth_of([pose(1, 3), pose(2, 5)], classes=("ant", "bee", "fly"))
    truth["annotations"].append(pose(3, 5) | {"id": 3, "keypoints": [900, 900, 2] * 5})
    for category, count in zip(truth["categories"], (3, 5, 5), strict=True):
        category["sigmas"] = [0.1] * count
    found = [pose(1, 3, score=0.9), pose(1, 3, score=0.8), pose(3, 5, score=0.7)]
    diagnosis = diagnose(evaluate(truth, found, task="keypoints", conf=0))
    assert diagnosis.errors.type.tolist() == ["tp", "dupe", "cls"]
    assert diagnosis.confusion.pairs == [("bee", "fly", 1)]
