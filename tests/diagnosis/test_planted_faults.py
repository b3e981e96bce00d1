"""Faults planted in a healthy model or its labels are found, and nothing else is."""

import numpy as np
import pytest

from detscore import InputError, diagnose, evaluate
from detscore.demo import write_demo
from support.detectors import grown, healthy
from support.scenes import box, truth_of


def codes(truth, found, **options):
    return [finding.code for finding in diagnose(evaluate(truth, found, **options)).findings]


@pytest.fixture
def truth():
    return healthy()[0]


@pytest.fixture
def found():
    return healthy()[1]


@pytest.mark.parametrize("protocol", ["coco", "voc", "ultralytics"])
@pytest.mark.parametrize("seed", range(3))
def test_a_healthy_model_raises_no_alarm(seed, protocol):
    diagnosis = diagnose(evaluate(*healthy(seed), protocol=protocol))
    assert diagnosis.findings == []
    assert list(diagnosis.suspect_labels) == []


def test_labels_as_predictions_raise_no_alarm(truth):
    assert codes(truth, [each | {"score": 0.9} for each in truth["annotations"]]) == []


def test_larger_labels(truth, found):
    clean = evaluate(truth, found).map50_95
    for label in truth["annotations"]:
        label["bbox"] = grown(label["bbox"], 1.1)
    diagnosis = diagnose(evaluate(truth, found))
    assert diagnosis.box_bias.overall[:4] == pytest.approx((1.1, 1.1, 0, 0), abs=0.005)
    assert diagnosis.box_bias.correction.after == pytest.approx(clean, abs=0.02)
    assert diagnosis.findings[0].code == "label_bias"


def test_one_shifted_class(truth, found):
    for label in truth["annotations"]:
        label["bbox"][0] += 0.08 * label["bbox"][2] * (label["category_id"] == 2)
    diagnosis = diagnose(evaluate(truth, found))
    shifts = [bias.x for bias in diagnosis.box_bias.per_class.values()]
    assert shifts == pytest.approx([0, 0.08, 0, 0], abs=0.005)
    (finding,) = diagnosis.findings
    assert "'dog'" in finding.message
    assert "8% of a box to the right" in finding.message


def test_deleted_labels(truth, found):
    deleted = truth["annotations"][::20]
    del truth["annotations"][::20]
    diagnosis = diagnose(evaluate(truth, found))
    assert len(diagnosis.suspect_labels) >= len(deleted) * 0.7
    for suspect in diagnosis.suspect_labels:
        near = [each for each in deleted if np.allclose(each["bbox"], suspect.box, atol=10)]
        assert suspect.kind == "missing"
        assert suspect.image in [each["image_id"] for each in near]
    assert [finding.code for finding in diagnosis.findings] == ["missing_labels"]


def test_each_faulty_label_is_named():
    labels = [box(1, 1, [30 * at, 0, 20, 20]) for at in range(7)]
    found = [each | {"score": 0.9} for each in labels]
    labels[1]["category_id"] = 2
    labels[2]["bbox"] = grown(labels[2]["bbox"], 1.3)
    labels[3]["bbox"] = grown(labels[3]["bbox"], 1.5)
    labels[4] = dict(labels[0])
    suspects = diagnose(evaluate(truth_of(labels, classes="ab"), found)).suspect_labels
    assert {(s.kind, s.source, s.class_name, s.suggested_class) for s in suspects} == {
        ("missing", None, "a", "a"),
        ("wrong_class", 2, "b", "a"),
        ("loose_box", 3, "a", None),
        ("loose_box", 4, "a", None),
        ("duplicate", 5, "a", None),
    }
    assert suspects.score.tolist() == sorted(suspects.score, reverse=True)


def test_the_record_is_named_after_a_selection(truth, found):
    label = next(each for each in truth["annotations"][500:] if each["category_id"] == 3)
    truth["annotations"].append(label | {"id": 9999})
    (suspect,) = diagnose(evaluate(truth, found, classes="fox")).suspect_labels
    assert (suspect.source, suspect.image) == (9999, label["image_id"])


def test_the_demos_faults(tmp_path):
    files = write_demo(tmp_path)
    suspects = diagnose(evaluate(files.labels, files.better)).suspect_labels
    assert min(suspects.counts.values()) > 0


def test_swapped_classes(truth, found):
    for each in found:
        each["category_id"] = {1: 2, 2: 1}.get(each["category_id"], each["category_id"])
    diagnosis = diagnose(evaluate(truth, found))
    assert diagnosis.findings[0].code == "swapped_classes"
    assert {pair[:2] for pair in diagnosis.confusion.pairs} == {("cat", "dog"), ("dog", "cat")}
    assert set(diagnosis.weakest_classes[:2]) == {"cat", "dog"}


def test_cut_predictions(truth, found):
    assert codes(truth, [each for each in found if each["score"] >= 0.25]) == ["cut_predictions"]


def test_loose_boxes():
    assert codes(*healthy(jitter=0.07)) == ["loose_localisation"]


def test_missed_small_objects(truth, found):
    kept = [each for at, each in enumerate(found) if np.prod(each["bbox"][2:]) > 1024 or at % 2]
    assert "small_objects" in codes(truth, kept)


def test_rare_classes():
    truth, found = healthy(shares=(0.9, 0.05, 0.045, 0.005))
    kept = [each for at, each in enumerate(found) if each["category_id"] == 1 or at % 2]
    assert {"class_imbalance", "few_objects"} <= set(codes(truth, kept))


def test_the_protocols_cap_and_the_models_own(truth, found):
    assert codes(truth, found, max_dets=2) == ["cap"]
    labels = [box(image, 1, [10 * at, 0, 8, 8]) for image in (1, 2) for at in range(21)]
    capped = [each | {"score": 0.1} for each in labels if each["bbox"][0]]
    assert codes(truth_of(labels, images=(1, 2)), capped) == ["cap"]


def test_repeated_predictions_and_labels(truth, found):
    again = [each | {"score": each["score"] * 0.99} for each in found]
    assert codes(truth, found + again) == ["duplicate_predictions"]
    truth["annotations"] += [each | {"id": -each["id"]} for each in truth["annotations"][:30]]
    assert codes(truth, found) == ["duplicate_labels"]
    assert codes(truth, found, protocol="ultralytics") == []


def test_a_format_mistake_is_the_only_finding(truth, found):
    for each in found:
        each["bbox"][2:] = np.add(each["bbox"][:2], each["bbox"][2:]).tolist()
    (finding,) = diagnose(evaluate(truth, found)).findings
    assert finding.code == "near_zero"
    assert "xyxy" in finding.message


def test_a_model_that_is_often_sure_of_nothing_does_not_accuse_the_labels(truth, found):
    """Each prediction gets a twin of the same score, far from every object."""
    twins = [each | {"bbox": np.add(each["bbox"], [900, 0, 0, 0]).tolist()} for each in found]
    assert codes(truth, found + twins) == ["false_alarms"]


def test_a_cause_is_ranked_ahead_of_its_symptom(truth, found):
    large = [each for each in found if each["bbox"][2] * each["bbox"][3] > 32**2]
    assert codes(truth, large) == ["small_objects", "missed_objects"]
    truth, found = healthy(jitter=0.03)
    for label in truth["annotations"]:
        label["bbox"] = grown(label["bbox"], 1.1)
    assert codes(truth, found) == ["label_bias", "loose_localisation"]


def test_anything_but_a_result_is_bad_input():
    with pytest.raises(InputError, match="takes what `evaluate` returns"):
        diagnose("labels.json")
