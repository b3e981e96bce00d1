"""Every answer agrees with the result that it explains, whatever the task and protocol."""

import copy
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from detscore import PROTOCOLS, Evaluator, diagnose, evaluate
from support.scenes import box, random_scene, truth_of

CASES = [("bbox", protocol) for protocol in PROTOCOLS] + [
    (task, protocol)
    for task in ("segm", "boundary", "keypoints")
    for protocol in ("coco", "ultralytics")
]


def assert_consistent(result):
    diagnosis, point, matches = diagnose(result), result.operating_point, result.matches
    ledger, errors, confusion = diagnosis.ledger, diagnosis.errors, diagnosis.confusion
    assert_array_equal(ledger.hit_objects, matches.partner[ledger.hits])
    assert_array_equal(errors.type == "tp", matches.outcome == "tp")
    assert errors.class_counts[:, :5].sum() == len(matches.false_positives())
    assert errors["miss"].count <= len(matches.missed)

    counts = np.reshape([(c.tp, c.fp, c.fn) for c in result.per_class.values()], (-1, 3))
    matrix, (tp, fp, fn) = confusion.matrix, counts.T
    assert_array_equal(np.diag(matrix), [*tp, 0])
    assert_array_equal(matrix.sum(axis=0)[:-1], tp + fp)
    assert_array_equal(matrix.sum(axis=1)[:-1], tp + fn)
    assert confusion.image_counts.sum(axis=0).tolist() == [point.tp, point.fp, point.fn]
    for true, predicted, count in confusion.cells[:20]:
        assert [len(rows) for rows in confusion.examples(true, predicted)] == [count, count]

    for iou, at in result.by_iou.items():
        assert diagnosis.ap_by_iou[iou] == pytest.approx(at.ap, nan_ok=True)
    for size in result.protocol.size_ranges:
        if part := diagnosis.slices["size"].get(size.name):
            own = result.metrics[f"{result.primary}_{size.name}"]
            assert part.metrics[result.primary] == pytest.approx(own, nan_ok=True)
    for name in ("aspect_ratio", "position", "crowding"):
        if slices := diagnosis.slices[name]:
            assert sum(part.objects for part in slices.values()) == result.objects.sum()
    json.dumps(diagnosis.to_json(), allow_nan=False)
    assert result.primary in str(diagnosis)
    return diagnosis


@pytest.mark.parametrize(("task", "protocol"), CASES)
@pytest.mark.parametrize("seed", range(2))
def test_random_scenes(task, protocol, seed):
    scene = random_scene(seed, task, images=20)
    assert_consistent(evaluate(*scene, task=task, protocol=protocol))


@pytest.mark.parametrize("protocol", ["coco", "dota", "ultralytics"])
def test_oriented_boxes(shared, protocol):
    folder = shared / "data" / "dota-val4"
    assert_consistent(evaluate(folder / "labelTxt", folder / "pred_dlpnet", protocol=protocol))


def test_normalised_boxes_are_sliced_where_pixels_are_not_needed(tmp_path):
    for folder, text in (("labels", "0 .5 .5 .2 .2\n0 .1 .1 .2 .2"), ("found", "0 .5 .5 .2 .2 .9")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.txt").write_text(text)
    slices = assert_consistent(evaluate(tmp_path / "labels", tmp_path / "found")).slices
    assert slices["size"] == slices["aspect_ratio"] == {}
    assert {name: part.tp for name, part in slices["position"].items()} == {
        "centre": 1,
        "border": 0,
    }


@pytest.mark.parametrize(
    "options",
    [
        {"iou": 0},
        {"iou": 1},
        {"iou": "0.05,0.3"},
        {"iou": "0:1:0.005"},
        {"max_dets": 1},
        {"conf": 2},
        {"min_score": 2},
        {"class_agnostic": True},
        {"classes": [2, 4]},
        {"classes": [4]},
        {"only_images": "predicted"},
    ],
    ids=str,
)
def test_options(options):
    assert_consistent(evaluate(*random_scene(3), **options))


@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
def test_nothing_on_one_side_or_both(task):
    truth, found = random_scene(0, task)
    unlabelled = truth | {"annotations": []}
    for labels, predictions, code in [
        (truth, [], "no_predictions"),
        (unlabelled, found, "no_objects"),
        (unlabelled, [], "no_objects"),
        (truth_of([], classes=()), [], "no_objects"),
    ]:
        diagnosis = assert_consistent(evaluate(labels, predictions, task=task))
        assert [finding.code for finding in diagnosis.findings] == [code]


def test_many_classes_keep_the_view_short():
    diagnosis = assert_consistent(evaluate(*random_scene(0, images=150, classes=1200)))
    assert len(str(diagnosis).splitlines()) < 130
    assert diagnosis.to_json()["confusion"]["matrix"] is None


def test_a_streamed_and_pickled_result():
    evaluator = Evaluator()
    boxes = np.array([[0, 0, 10, 10], [20, 20, 40, 40]])
    found = {"boxes": boxes, "labels": [0, 0], "scores": [0.9, 0.95]}
    evaluator.update([{"boxes": boxes, "labels": [0, 1]}], [found])
    diagnosis = assert_consistent(pickle.loads(pickle.dumps(evaluator.compute())))
    assert diagnosis.confusion.pairs == [("1", "0", 1)]


def test_threads_and_inputs():
    scene = random_scene(5, images=1500)
    before = copy.deepcopy(scene)
    one, four = (diagnose(evaluate(*scene, threads=n)).to_json() for n in (1, 4))
    assert one == four
    assert scene == before


def test_only_leftovers_are_matched_across_classes():
    truth = truth_of([box(1, 1, [0, 0, 20, 20]), box(1, 1, [50, 0, 20, 20])], classes="ab")
    found = [
        box(1, 2, [0, 0, 20, 20], score=0.9),
        box(1, 1, [2, 0, 20, 20], score=0.5),
        box(1, 2, [50, 0, 20, 20], score=0.6),
    ]
    at_half, higher = (diagnose(evaluate(truth, found, conf=conf)).confusion for conf in (0.5, 0.7))
    assert at_half.matrix.tolist() == [[1, 1, 0], [0, 0, 0], [0, 1, 0]]
    assert higher.matrix.tolist() == [[0, 1, 1], [0, 0, 0], [0, 0, 0]]
    assert_array_equal(at_half.examples("a", "b"), [[1], [2]])


def test_one_part_does_not_compute_the_others():
    diagnosis = diagnose(evaluate(*random_scene(0)))
    assert diagnosis.errors
    assert not {"confusion", "suspect_labels", "slices", "box_bias"} & set(vars(diagnosis))
