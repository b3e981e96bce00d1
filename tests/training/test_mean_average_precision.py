"""Without torch. tests/frameworks holds the class to torchmetrics itself."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from detscore import InputError, MeanAveragePrecision
from support.reference import pycocotools_eval
from support.scenes import random_scene
from support.streams import image_dicts


def computed(truth, found, **settings):
    metric = MeanAveragePrecision(box_format="xywh", **settings)
    targets, outputs = zip(*image_dicts(truth, found), strict=True)
    metric.update(outputs, targets)
    return metric, metric.compute()


@pytest.mark.parametrize("task", ["bbox", "segm"])
def test_gives_what_pycocotools_gives_on_its_grids(task):
    scene = random_scene(0, task)
    metric, figures = computed(*scene, iou_type=task, class_metrics=True, extended_summary=True)
    grids = {"iouThrs": np.array(metric.iou_thresholds), "recThrs": np.array(metric.rec_thresholds)}
    reference = pycocotools_eval(*scene, task, catIds=[1, 2, 3], **grids)
    assert list(figures)[:3] == ["map", "map_50", "map_75"]
    assert_allclose(list(figures.values())[:12], reference.stats, atol=1e-7)
    assert_array_equal(figures["classes"], [1, 2, 3])
    precision, recall = reference.eval["precision"], reference.eval["recall"]
    assert_allclose(figures["map_per_class"], precision[..., 0, 2].mean(axis=(0, 1)), atol=1e-7)
    assert_allclose(figures["mar_100_per_class"], recall[..., 0, 2].mean(axis=0), atol=1e-7)
    for name in ("precision", "recall", "scores"):
        assert_array_equal(figures[name], reference.eval[name])
    assert figures["ious"].keys() == reference.ious.keys()


def test_the_headline_is_at_the_largest_cap():
    scene = random_scene(0)
    _, figures = computed(*scene, max_detection_thresholds=[1, 10, 300])
    assert figures["map"] == computed(*scene)[1]["map"] > 0
    assert {"mar_300", "mar_300_per_class"} < figures.keys()


def test_calling_gives_the_batch_and_reset_forgets():
    metric = MeanAveragePrecision(iou_thresholds=[0.5]).to("cpu")
    target = {"boxes": [[0, 0, 10, 10]], "labels": [0]}
    assert metric([target | {"scores": [0.9]}], [target])["map"] == 1
    missed = metric([{"boxes": [], "labels": [], "scores": []}], [target])
    assert (missed["map"], missed["map_75"]) == (0, -1)
    assert metric.compute()["mar_100"] == 0.5
    metric.reset()
    assert metric.compute()["map"] == -1


@pytest.mark.parametrize(
    "settings",
    [
        {"iou_type": "keypoints"},
        {"average": "weighted"},
        {"iou_thresholds": 0.5},
        {"rec_thresholds": [1, 0]},
        {"max_detection_thresholds": [100]},
        {"box_format": "yxyx"},
    ],
)
def test_wrong_settings_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        MeanAveragePrecision(**settings)


def test_a_class_that_is_only_predicted_keeps_its_place_in_the_extended_summary():
    metric = MeanAveragePrecision(extended_summary=True)
    boxes = [[0, 0, 10, 10], [20, 20, 30, 30]]
    metric.update(
        [{"boxes": boxes, "labels": [0, 1], "scores": [0.9, 0.8]}],
        [{"boxes": boxes, "labels": [0, 2]}],
    )
    figures = metric.compute()
    assert_array_equal(figures["classes"], [0, 1, 2])
    assert_array_equal(figures["recall"][0, :, 0, -1], [1, -1, 0])
    assert set(figures["ious"]) == {(0, 0), (0, 1), (0, 2)}
