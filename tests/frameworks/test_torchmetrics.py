import pickle
import subprocess
import sys

import pytest
import torch
from torchmetrics import Metric, MetricCollection, detection

from detscore import MeanAveragePrecision
from frameworks.tensors import metric_inputs

SETTINGS = [
    {},
    {"class_metrics": True, "extended_summary": True},
    {"average": "micro", "class_metrics": True, "extended_summary": True},
    {"iou_thresholds": [0.75, 0.3], "rec_thresholds": [0.0, 0.25, 0.9], "extended_summary": True},
    {"max_detection_thresholds": [100, 2, 3], "class_metrics": True},
    {"box_format": "xywh"},
    {"box_format": "cxcywh"},
    {"iou_type": "segm", "class_metrics": True, "extended_summary": True},
    {"iou_type": ("bbox", "segm"), "extended_summary": True},
]


def inputs_for(settings):
    if "iou_type" not in settings:
        return metric_inputs(0, images=40)
    pairs = list(zip(*metric_inputs(0, "segm", images=20), strict=True))
    for _, target in pairs[::2]:
        target.pop("area", None)
    # Given masks alone, torchmetrics loses the false positives of images without objects.
    return tuple(map(list, zip(*(pair for pair in pairs if len(pair[1]["labels"])), strict=True)))


def computed(kind, settings):
    metric, (preds, target) = kind(**settings), inputs_for(settings)
    for first in range(0, len(preds), 8):
        metric.update(preds[first : first + 8], target[first : first + 8])
    return metric.compute()


def assert_same(ours, theirs):
    assert list(ours) == list(theirs)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-7)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_agrees_with_torchmetrics(settings):
    theirs = computed(detection.MeanAveragePrecision, settings)
    assert_same(computed(MeanAveragePrecision, settings), theirs)


def test_torchmetrics_own_class_gives_the_same_on_compat(tmp_path):
    code = (
        "import sys, torch, detscore.compat; detscore.compat.install();"
        "sys.path[:0] = sys.argv[2:];"
        "from frameworks.test_torchmetrics import SETTINGS, computed, detection;"
        "kind = detection.MeanAveragePrecision;"
        "assert kind()._coco_backend.cocoeval.__module__.startswith('detscore');"
        "torch.save([computed(kind, each) for each in SETTINGS], sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "saved", *sys.path], check=True)
    for settings, on_compat in zip(SETTINGS, torch.load(tmp_path / "saved"), strict=True):
        assert_same(on_compat, computed(detection.MeanAveragePrecision, settings))


def test_the_default_grids_are_those_of_torchmetrics():
    ours, theirs = MeanAveragePrecision(), detection.MeanAveragePrecision()
    assert ours.iou_thresholds == theirs.iou_thresholds
    assert ours.rec_thresholds == theirs.rec_thresholds


def test_forward_gives_the_batch_and_keeps_all():
    preds, target = metric_inputs(1)
    ours, theirs = MeanAveragePrecision(), detection.MeanAveragePrecision()
    for half in (slice(6), slice(6, None)):
        assert_same(ours(preds[half], target[half]), theirs(preds[half], target[half]))
    assert_same(ours.compute(), theirs.compute())


def test_is_a_metric_in_a_collection():
    preds, target = metric_inputs(2)
    theirs = detection.MeanAveragePrecision()
    theirs.update(preds, target)
    assert isinstance(MeanAveragePrecision(), Metric)
    collection = MetricCollection([MeanAveragePrecision()]).clone(prefix="val/").to("cpu")
    collection.update(preds[:3], target[:3])
    collection.reset()
    collection.update(preds, target)
    restored = pickle.loads(pickle.dumps(collection))
    assert restored.compute()["val/map"].item() == pytest.approx(theirs.compute()["map"].item())
    assert not collection.state_dict()
