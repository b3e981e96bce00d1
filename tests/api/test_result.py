"""What a result offers, on a scene small enough to work out by hand."""

import json
import pickle
import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from detscore import evaluate
from support.reference import assert_same_curves, pycocotools_eval
from support.scenes import box, random_scene, truth_of

TRUTH = truth_of(
    [
        box(1, 1, [0, 0, 10, 10]),
        box(1, 1, [20, 0, 10, 10]),
        box(2, 1, [0, 0, 10, 10]),
        box(2, 1, [50, 50, 50, 50], iscrowd=1),
        box(2, 2, [0, 0, 40, 40]),
    ],
    images=(1, 2, 3),
    classes=("cat", "<b>dog\x1b[31m", "hen"),
)
DOG = TRUTH["categories"][1]["name"]
FOUND = [
    box(1, 1, [0, 0, 10, 10], score=0.9),
    box(3, 1, [0, 0, 10, 10], score=0.8),
    box(1, 1, [20, 0, 10, 6], score=0.7),
    box(2, 1, [60, 60, 10, 10], score=0.6),
    box(2, 2, [0, 0, 40, 40], score=0.5),
    box(1, 1, [0, 0, 10, 9], score=0.2),
    box(1, 3, [0, 0, 10, 10], score=0.1),
]
CAT_AP50, CAT_AP75 = (34 + 33 * 2 / 3) / 101, 34 / 101


@pytest.fixture
def result():
    return evaluate(TRUTH, FOUND)


def test_means_plain_and_weighted(result):
    assert (result.per_class["cat"].ap50, result.per_class["cat"].ap75) == pytest.approx(
        (CAT_AP50, CAT_AP75)
    )
    assert result.map50 == pytest.approx((CAT_AP50 + 1) / 2)
    assert result.weighted["mAP50"] == pytest.approx((3 * CAT_AP50 + 1) / 4)
    assert np.isnan([result.per_class["hen"].ap50, result.metrics["mAP50-95_large"]]).all()


def test_the_operating_point_is_at_the_best_f1(result):
    point = result.operating_point
    assert (point.conf, point.iou, point.tp, point.fp, point.fn) == (0.5, 0.5, 3, 1, 1)
    assert (point.precision, point.recall, point.f1) == (0.75, 0.75, 0.75)
    cat = result.per_class["cat"]
    assert (cat.objects, cat.tp, cat.fp, cat.fn) == (3, 2, 1, 1)
    at_75 = result.by_iou[0.75]
    assert (at_75.tp, at_75.fp, at_75.fn, at_75.ap) == (2, 2, 2, pytest.approx((CAT_AP75 + 1) / 2))


def test_conf_moves_the_counts_and_never_ap(result):
    low = evaluate(TRUTH, FOUND, conf=0.1)
    assert (low.operating_point.tp, low.operating_point.fp, low.per_class["hen"].fp) == (3, 3, 1)
    assert (low.map50_95, low.signature) == (result.map50_95, result.signature)


@pytest.mark.parametrize("seed", range(5))
def test_no_score_has_a_better_f1(seed):
    scene = random_scene(seed)
    best = max(evaluate(*scene, conf=step / 10).operating_point.f1 for step in range(11))
    assert evaluate(*scene).operating_point.f1 == best


def test_matches_lead_back_to_the_objects(result):
    matches = result.matches
    assert matches.outcome.tolist() == ["tp", "fp", "tp", "ignored", "tp", "fp", "fp"]
    assert matches.partner.tolist() == [0, -1, 1, 3, 4, -1, -1]
    assert_array_equal(matches.overlap, [1, np.nan, 0.6, 1, 1, np.nan, np.nan])
    assert matches.false_positives().image_id.tolist() == [3, 1, 1]
    assert matches.missed.describe(0) == "ground truth: annotations[2] (id 3)"
    assert len(result.matches_at(0.75).missed) == 2


def test_raw_curve(result):
    curve = result.raw_curve("cat")
    assert_array_equal(curve, [[0.9, 0.7], [1 / 3, 2 / 3], [1, 2 / 3]])


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"iou": 0.5}, ["mAP50", "mAP50_small"]),
        ({"iou": "0.3,0.5,0.7"}, ["mAP30-70", "mAP30", "mAP50", "mAP70"]),
        ({"iou": [0.5, 0.95]}, ["mAP50-95x2", "mAP50", "mAP95"]),
        ({"iou": "0.5:0.95:0.05"}, ["mAP50-95", "mAP50", "mAP75"]),
    ],
)
def test_names_say_what_was_computed(options, names):
    result = evaluate(TRUTH, FOUND, **options)
    assert list(result.metrics)[: len(names)] == names
    assert result.primary == names[0]


def test_the_signature_changes_with_all_that_can_move_a_score(result):
    options = [
        {},
        {"iou": 0.5},
        {"max_dets": 5},
        {"max_dets": None},
        {"classes": ["cat"]},
        {"classes": [2]},
        {"only_images": "labelled"},
        {"only_images": [1, 3]},
        {"min_score": 0.3},
        {"class_agnostic": True},
        {"difficult": "count"},
        {"size_ranges": "a=0:9"},
        {"protocol": "lvis"},
        {"rename": {"hen": "cat", "cat": "x"}},
    ]
    signatures = [evaluate(TRUTH, FOUND, **each).signature for each in options]
    first, *rest = TRUTH["annotations"]
    for change in (
        {"bbox": [0, 0, 10, 11]},
        {"iscrowd": 1},
        {"area": 5},
        {"image_id": 3},
        {"category_id": 3},
    ):
        signatures.append(
            evaluate({**TRUTH, "annotations": [first | change, *rest]}, FOUND).signature
        )
    assert len(set(signatures)) == len(signatures)


def test_the_signature_ignores_order_and_predictions(result):
    shuffled = {name: random.Random(0).sample(each, len(each)) for name, each in TRUTH.items()}
    assert evaluate(shuffled, [box(1, "lynx", [0, 0, 1, 1], score=1)]).signature == result.signature


def test_names_stay_text(result):
    assert "<b>dog\\x1b[31m" in str(result)
    assert "&lt;b&gt;dog" in result._repr_html_()
    assert json.loads(json.dumps(result.to_json(), allow_nan=False))["per_class"][DOG]["tp"] == 1


@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
def test_a_result_survives_pickling(task):
    scene = random_scene(0, task)
    assert_same_curves(pickle.loads(pickle.dumps(evaluate(*scene))), pycocotools_eval(*scene, task))


@pytest.mark.parametrize("task", ["bbox", "segm", "boundary", "keypoints"])
def test_either_side_may_be_empty(task):
    truth, predictions = random_scene(0, task.replace("boundary", "segm"))
    nothing_found = evaluate(truth, [], task=task)
    nothing_to_find = evaluate({**truth, "annotations": []}, predictions, task=task)
    assert nothing_found.map50_95 == nothing_found.operating_point.recall == 0
    assert np.isnan(nothing_to_find.map50_95)
    assert nothing_to_find.operating_point.fp == len(predictions)
    for result in (nothing_found, nothing_to_find):
        assert result.signature in str(result)


def test_work_cut_into_many_pieces_gives_the_reference_bits(monkeypatch):
    for name in (
        "ranking.RANKED_PER_PIECE",
        "curves.RANKED_PER_PIECE",
        "geometry.Geometry.predictions_per_piece",
    ):
        monkeypatch.setattr(f"detscore.scoring.{name}", 16)
    scene = random_scene(7, images=60)
    for threads in (1, 2, 5):
        assert_same_curves(evaluate(*scene, threads=threads), pycocotools_eval(*scene))


def test_many_classes_without_objects_fold_into_one_row():
    truth = truth_of([box(1, 1, [0, 0, 9, 9])], classes=["cat", "w", "x", "y", "z"])
    found = [box(1, label, [0, 0, 9, 9], score=0.9) for label in (1, 2, 3, 3, 4)]
    text = str(evaluate(truth, [*found, box(1, 5, [0, 0, 9, 9], score=0.1)]))
    cat, others = text.split("\n\n")[1].splitlines()[2:4]
    assert cat.split()[:5] == ["cat", "1", "1", "0", "0"]
    assert others.split()[:6] == ["4", "others", "0", "0", "4", "0"]
    assert "Their false positives: x 2, w 1, y 1." in text
    assert "others" not in str(evaluate(truth, found))
