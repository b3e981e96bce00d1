import math
from dataclasses import fields, replace
from itertools import permutations

import pytest
from numpy.testing import assert_equal

from detscore import PROTOCOLS, InputError, Protocol, evaluate, explain
from detscore.analysis.causes import CAUSES
from detscore.api.evaluation import score_tables
from support.models import SQUARE
from support.oriented import oriented_scene, tables_of
from support.reference import pycocotools_eval
from support.scenes import box, random_scene, truth_of
from support.streams import fed, image_dicts

# They name, add or settle figures, and cannot move mAP once the cap is settled.
NOT_RULES = {
    *("name", "lifts_cap", "lifted_cap", "operating_point", "fitness", "size_ranges"),
    *("recall_caps", "recall_by_iou", "class_groups", "image_groups"),
}
ELSEWHERE = [100, 100, 20, 20]


def changes(explanation):
    return {step.cause: step.change for step in explanation.steps if abs(step.change) > 1e-12}


def test_every_rule_of_a_protocol_belongs_to_one_step():
    stepped = [field for cause in CAUSES for field in cause.fields]
    assert sorted([*stepped, *NOT_RULES]) == sorted(field.name for field in fields(Protocol))


@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints", "obb"])
def test_the_steps_add_up_between_any_two_protocols(task):
    truth, found = oriented_scene(6) if task == "obb" else random_scene(6, task)
    labels = truth["annotations"]
    labels += [{**each, "id": 1000 + each["id"]} for each in labels[:4]]
    for at, each in enumerate(labels[4:-4]):
        each.update(difficult=int(at % 7 == 0), ignore=int(at % 9 == 0))
    tables = tables_of(truth, found)
    results = {name: score_tables(*tables, {"task": task, "protocol": name}) for name in PROTOCOLS}
    pairs = list(permutations(results, 2))
    for start, end in pairs if task == "bbox" else pairs[::5]:
        explanation = explain(results[start], to_protocol=end)
        both_have_it = all("mAP50-95" in results[name].metrics for name in (start, end))
        metric = "mAP50-95" if both_have_it else "mAP50"
        gap = results[end].metrics[metric] - results[start].metrics[metric]
        assert (explanation.metric, explanation.gap) == (metric, gap)
        assert math.fsum(step.change for step in explanation.steps) == pytest.approx(gap, abs=1e-15)
        causes = [step.cause for step in explanation.steps]
        assert causes == [cause.name for cause in CAUSES if cause.name in causes]


def test_interpolation_on_one_of_two_objects_found():
    truth = truth_of([box(1, 1, SQUARE), box(1, 1, ELSEWHERE)])
    explanation = explain(truth, [box(1, 1, SQUARE, score=0.9)])
    expected = {"coco": 51 / 101, "voc07": 6 / 11, "voc": 0.5, "ultralytics": 0.495, "yolov5": 0.75}
    assert {name: explanation.scores[name]["mAP50"] for name in expected} == pytest.approx(expected)
    assert changes(explanation) == pytest.approx({"interpolation": 0.495 - 51 / 101})


def hits(*boxes):
    return [box(1, 1, each, score=0.9 - at / 1000) for at, each in enumerate(boxes)]


VOC = PROTOCOLS["voc"]


@pytest.mark.parametrize(
    ("cause", "change", "rule", "labels", "found"),
    [
        # The second prediction lies nearer to the object that is taken than to the free one.
        (
            "matching",
            0.5,
            {"matching": "best-free"},
            [{}, {"bbox": [20, 10, 40, 40]}],
            [SQUARE] * 2,
        ),
        # 780 / 1600 without the extra pixel, and 840.5 / 1681 with it.
        ("overlap", -1, {"extra_pixel": False}, [{}], [[10, 10, 40, 19.5]]),
        ("cap", -0.5, {"max_dets": 1}, [{}], [ELSEWHERE, SQUARE]),
        (
            "crowds",
            -0.5,
            {"crowds": "drop"},
            [{}, {"bbox": ELSEWHERE, "iscrowd": 1}],
            [ELSEWHERE, SQUARE],
        ),
        ("repeated labels", 0.5, {"repeated_labels": "drop"}, [{}, {}], [SQUARE]),
        (
            "difficult objects",
            -0.5,
            {"difficult": "count"},
            [{}, {"bbox": ELSEWHERE, "difficult": 1}],
            [SQUARE],
        ),
    ],
)
def test_each_cause_is_charged_with_its_own_change(cause, change, rule, labels, found):
    truth = truth_of([box(1, 1, SQUARE) | each for each in labels])
    explanation = explain(truth, hits(*found), protocol="voc", to_protocol=replace(VOC, **rule))
    assert changes(explanation) == pytest.approx({cause: change})
    assert explanation.scores["voc (other)"]["mAP50"] - explanation.scores["voc"][
        "mAP50"
    ] == pytest.approx(change)


@pytest.mark.parametrize(
    "options",
    [{}, {"classes": ["class 1"]}, {"class_agnostic": True, "min_score": 0.3}, {"iou": 0.7}],
)
def test_each_row_is_what_evaluate_gives_with_the_same_options(options):
    scene = random_scene(0, most=150, images=3)
    explanation = explain(*scene, **options)
    for name, metrics in explanation.scores.items():
        assert_equal(metrics, evaluate(*scene, protocol=name, **options).metrics)
    assert_equal(explain(evaluate(*scene, **options)).to_json(), explanation.to_json())


def test_an_evaluators_result_is_explained_too():
    scene = random_scene(1, "segm")
    explanation = explain(fed(image_dicts(*scene), task="segm").compute())
    stats = pycocotools_eval(*scene, "segm").stats
    assert explanation.scores["coco"]["mAP50-95"] == pytest.approx(stats[0], abs=1e-12)
    assert explanation.steps == explain(*scene).steps
    assert "voc" not in explanation.scores
    assert explanation.to_json()["tools"]["ultralytics"]["names"]["mAP50"] == "mAP50(M)"


def test_a_lifted_cap_is_not_passed_off_as_pycocotools():
    crowded = truth_of([box(1, 1, [n, n, 5, 5]) for n in range(101)])
    assert "pycocotools, with no cap" in str(explain(crowded, []))


def test_lvis_applies_where_the_labels_carry_its_fields(shared):
    scores = explain(shared / "data/unpaired/lvis_val_100.json", [], task="bbox").scores
    assert list(scores)[:2] == ["coco", "lvis"]
    assert "lvis" not in explain(*random_scene(0)).scores


def test_misuse_is_refused():
    result = evaluate(*random_scene(0))
    with pytest.raises(InputError, match="no protocol 'yolo'"):
        explain(result, to_protocol="yolo")
    with pytest.raises(InputError, match="no one figure"):
        explain(result, to_protocol=replace(VOC, iou_thresholds=(0.3,)))
    with pytest.raises(InputError, match="a result alone"):
        explain(result, iou=0.5)


def test_repeated_label_rows_explain_most_of_a_real_gap(shared, tmp_path):
    """Two label files of this set repeat 36 rows, which Ultralytics drops on loading."""
    folder = shared / "data/yolo-detect-blood"
    predictions, pictures = folder / "predictions_test.json", folder / "images/test"
    for path in (folder / "labels/test").glob("*.txt"):
        (tmp_path / path.name).write_text("\n".join(dict.fromkeys(path.read_text().splitlines())))
    cleaned = explain(tmp_path, predictions, images=pictures)
    explanation = explain(folder / "data.yaml", predictions, split="test")
    assert explanation.scores["coco"]["mAP50-95"] == pytest.approx(0.8272987717048544, abs=1e-9)
    assert explanation.scores["ultralytics"] == cleaned.scores["ultralytics"]
    assert "repeated labels" not in changes(cleaned)
    assert changes(explanation)["repeated labels"] > explanation.gap / 2 > 0


def test_a_protocol_that_needs_pixels_is_skipped_with_the_reason(tmp_path):
    for name, row in (("labels", "0 0.5 0.5 0.2 0.2"), ("found", "0 0.5 0.5 0.2 0.2 0.9")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text(row)
    sides = tmp_path / "labels", tmp_path / "found"
    assert list(explain(*sides).skipped) == ["voc07", "voc"]
    with pytest.raises(InputError, match="adds a pixel"):
        explain(*sides, to_protocol="voc")


def test_probiou_is_the_overlap_step_of_oriented_boxes(shared):
    folder = shared / "data/dota-val4"
    explanation = explain(folder / "labelTxt", folder / "pred_example", from_protocol="dota")
    # The devkit ranks tied scores in no defined order.
    assert explanation.scores["dota"]["mAP50"] == pytest.approx(0.714606, abs=1e-3)
    step = next(step for step in explanation.steps if step.cause == "overlap")
    assert (step.before, step.after) == ("polygon IoU", "ProbIoU, float32")
    assert step.change
