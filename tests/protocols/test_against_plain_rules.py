"""The engine against a plain statement of each rule, class by class."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import detscore
from detscore.tables.detections import ImageClasses
from support import plain_rules
from support.oriented import oriented_scene, tables_of
from support.scenes import random_scene

SEEDS = range(12)
RELEASES = {
    "ultralytics": {},
    "ultralytics@8.4.100": {"best_free": False},
    "yolov5": {"best_free": False, "drops": False},
}


def assert_same_ap(result, expected):
    ap = result.figures.ap[:, 0]
    defined = np.flatnonzero(~np.isnan(ap[:, 0]))
    assert (defined + 1).tolist() == list(expected)
    assert_allclose(ap[defined].ravel(), np.ravel(list(expected.values())), rtol=0, atol=1e-12)
    mean = np.mean(list(expected.values()))
    assert 0 < mean < 1
    assert result.metrics[result.primary] == pytest.approx(mean, abs=1e-12)


def with_difficult(scene):
    for each in scene[0]["annotations"]:
        each["difficult"], each["iscrowd"] = each["iscrowd"], 0
    return scene


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("protocol", "integrate", "strict"),
    [
        ("voc07", plain_rules.eleven_points, False),
        ("voc", plain_rules.all_points, False),
        ("dota", plain_rules.eleven_points, True),
    ],
)
def test_voc_boxes(protocol, integrate, strict, seed):
    truth, found = with_difficult(random_scene(seed, classes=2, most=25))
    # One pixel less, so that overlaps tie and land on 0.5 once the pixel is added.
    for each in (*truth["annotations"], *found):
        each["bbox"] = np.subtract(each["bbox"], [0, 0, 1, 1]).tolist()
    expected = plain_rules.voc(truth["annotations"], found, integrate, strict=strict)
    assert_same_ap(detscore.evaluate(truth, found, protocol=protocol), expected)


@pytest.mark.parametrize("seed", SEEDS[:5])
def test_dota_quadrilaterals(seed):
    truth, found = with_difficult(oriented_scene(seed, images=6, classes=2, most=12))
    expected = plain_rules.voc(
        truth["annotations"], found, plain_rules.eleven_points, plain_rules.polygon_overlap, True
    )
    result = detscore.evaluate(*tables_of(truth, found), protocol="dota")
    assert result.task == "obb"
    assert_same_ap(result, expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_open_images(seed):
    truth, found = random_scene(seed, most=25 if seed % 2 else 4, images=20)
    rng = np.random.default_rng(seed)
    for each in found:
        each["score"] = float(rng.choice([each["score"], -1, -10], p=[0.8, 0.1, 0.1]))
        each["bbox"][2:] = (each["bbox"][2:] * rng.choice([1] * 9 + [0, -1], 2)).tolist()
    labels, predictions = tables_of(truth, found)
    image, label = np.nonzero(rng.random((20, 3)) < 0.4)
    labels = replace(labels, verified=ImageClasses(image.astype(np.int32), label.astype(np.int32)))
    verified = zip(np.array(labels.images.keys)[image].tolist(), (label + 1).tolist(), strict=True)
    expected = plain_rules.open_images(truth["annotations"], found, verified)
    assert_same_ap(detscore.evaluate(labels, predictions, protocol="openimages"), expected)


def assert_as_ultralytics(truth, found, protocol, overlap):
    ap, conf, precision, recall = plain_rules.ultralytics(
        truth["annotations"], found, overlap, **RELEASES[protocol]
    )
    result = detscore.evaluate(*tables_of(truth, found), protocol=protocol)
    assert_same_ap(result, ap)
    point = result.operating_point
    assert point.conf == conf
    assert (point.precision, point.recall) == pytest.approx((precision.mean(), recall.mean()))
    classes = [each for each in result.per_class.values() if each.objects]
    assert_allclose([(each.precision, each.recall) for each in classes], np.c_[precision, recall])


@pytest.mark.parametrize("seed", SEEDS[:6])
@pytest.mark.parametrize("protocol", RELEASES)
def test_ultralytics_boxes(protocol, seed):
    truth, found = random_scene(seed, classes=2, images=8, most=20, ties=seed % 2)
    truth["annotations"] += [{**each, "id": -each["id"]} for each in truth["annotations"][::9]]
    # Tenths are inexact, so that 32-bit rounding decides the overlaps that lie on a threshold.
    for each in (*truth["annotations"], *found):
        each["bbox"] = [value * 0.7 for value in each["bbox"]]
    assert_as_ultralytics(truth, found, protocol, plain_rules.single_overlap)


@pytest.mark.parametrize("points", [17, 14, 5])
@pytest.mark.parametrize("protocol", RELEASES)
def test_ultralytics_poses(protocol, points):
    truth, found = random_scene(points, "keypoints", classes=2)
    for each in (*truth["annotations"], *found):
        each["keypoints"] = each["keypoints"][: 3 * points]
    assert_as_ultralytics(truth, found, protocol, plain_rules.pose_overlap)


@pytest.mark.parametrize("seed", SEEDS[:3])
@pytest.mark.parametrize("protocol", RELEASES)
def test_ultralytics_oriented_boxes(protocol, seed):
    truth, found = oriented_scene(seed, classes=2)
    assert_as_ultralytics(truth, found, protocol, plain_rules.gaussian_overlap)
