"""Faults planted in public data sets, among the faults that those have of their own."""

import tarfile
from dataclasses import replace

import numpy as np
import pytest

from detscore import box_iou, diagnose, evaluate
from detscore.api.evaluation import read_inputs, score_tables
from support.detectors import grown


@pytest.fixture(scope="module", params=["blood", "ppe", "voc2007", "voc2007 as coco"])
def tables(request, shared, tmp_path_factory):
    data = shared / "data"
    if request.param == "voc2007":
        folder = tmp_path_factory.mktemp("voc")
        with tarfile.open(data / "voc2007-test" / "Annotations.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        return read_inputs(folder / "Annotations", data / "voc2007-test" / "pred_yolov2_a", {})
    name, *files = {
        "blood": ("yolo-detect-blood", "data.yaml", "predictions_val.json", "image_sizes_val.json"),
        "ppe": ("yolo-detect-ppe", "data.yaml", "predictions.json", "image_sizes.json"),
        "voc2007 as coco": ("coco-bbox-voc2007", "gt.json", "pred.json"),
    }[request.param]
    truth, found, *sizes = (data / name / file for file in files)
    return read_inputs(truth, found, {"image_sizes": sizes[0]} if sizes else {})


def diagnosed(truth, found):
    diagnosis = diagnose(score_tables(truth, found, {}))
    return diagnosis, [finding.code for finding in diagnosis.findings]


def test_larger_labels(tables):
    truth, found = tables
    boxes = np.column_stack(grown(truth.boxes_xywh.T, 1.1))
    diagnosis, codes = diagnosed(replace(truth, boxes_xywh=boxes), found)
    assert diagnosis.box_bias.overall[:2] == pytest.approx((1.1, 1.1), abs=0.02)
    assert "label_bias" in codes


@pytest.mark.parametrize("seed", range(3))
def test_deleted_labels(tables, seed):
    truth, found = tables
    deleted = np.random.default_rng(seed).random(len(truth)) < 0.05
    diagnosis, codes = diagnosed(truth[~deleted], found)

    def was_deleted(suspect):
        boxes = truth.boxes_xywh[deleted & (truth.image == truth.images.keys.index(suspect.image))]
        overlaps = box_iou([suspect.box], boxes, box_format="xywh")
        return suspect.kind == "missing" and (overlaps >= 0.5).any()

    assert sum(map(was_deleted, diagnosis.suspect_labels[:10])) >= 9
    assert "missing_labels" in codes


def test_swapped_classes(tables):
    truth, found = tables
    one, other = np.argsort(np.bincount(truth.label))[-2:]
    swap = np.arange(len(truth.classes), dtype=np.int32)
    swap[[one, other]] = other, one
    diagnosis, codes = diagnosed(replace(truth, label=swap[truth.label]), found)
    assert "swapped_classes" in codes
    assert diagnosis.suspect_labels[0].kind == "wrong_class"


def test_cut_predictions(tables):
    truth, found = tables
    assert "cut_predictions" not in diagnosed(truth, found)[1]
    assert "cut_predictions" in diagnosed(truth, found[found.score >= 0.25])[1]


def test_repeated_yolo_rows_are_named_by_file_and_line(shared):
    folder = shared / "data" / "yolo-detect-blood"
    result = evaluate(folder / "data.yaml", folder / "predictions_test.json", split="test")
    repeats = [each for each in diagnose(result).suspect_labels if each.kind == "duplicate"]
    assert len(repeats) == 36
    for repeat in repeats:
        path, line = repeat.source.rsplit(":", 1)
        lines = (folder / path).read_text().splitlines()
        assert lines[int(line) - 1] in lines[: int(line) - 1]


def test_false_alarms_on_good_labels_are_the_models_own(shared):
    folder = shared / "data" / "voc100-many-formats"
    files = folder / "gts/pascalvoc_format", folder / "dets/coco_format/coco_dets.json"
    codes = diagnosed(*read_inputs(*files, {}))[1]
    assert codes[0] == "false_alarms"
    assert "missing_labels" not in codes


@pytest.mark.parametrize(
    "files",
    [
        # The labels of VOC2007, in which three stronger models find nothing missing.
        ("coco-bbox-voc2007/gt.json", "coco-bbox-voc2007/pred.json"),
        # The pictures show loose boxes on chairs, and fire extinguishers taken for bottles.
        ("indoor85/ground-truth", "indoor85/detection-results"),
    ],
)
def test_a_weak_models_mistakes_are_not_taken_for_missing_labels(shared, files):
    truth, found = read_inputs(*(shared / "data" / name for name in files), {})
    assert "missing_labels" not in diagnosed(truth, found)[1]
    kept = np.random.default_rng(0).random(len(truth)) >= 0.1
    assert "missing_labels" in diagnosed(truth[kept], found)[1]
