"""Public Ultralytics runs, whose logs hold the figures of an older release."""

import pytest

from detscore import evaluate

PPE = ("yolo-detect-ppe", "data.yaml", "predictions.json", "image_sizes.json")
BLOOD = ("yolo-detect-blood", "labels/val", "predictions_val.json", "image_sizes_val.json")
POSE = ("yolo-pose-coco21", "labels/val2017", "predictions.json", "image_sizes.json")


@pytest.fixture
def scored(shared):
    def score(folder, labels, predictions, sizes, **options):
        root = shared / "data" / folder
        return evaluate(root / labels, root / predictions, image_sizes=root / sizes, **options)

    return score


@pytest.mark.parametrize(
    ("run", "task", "published", "within"),
    [
        (PPE, "bbox", (0.88227, 0.62465), 0.0015),
        (BLOOD, "bbox", (0.98002, 0.85317), 0.0015),
        (POSE, "bbox", (0.93493, 0.75777), 0.0015),
        (POSE, "keypoints", (0.81976, 0.53422), 0.005),
    ],
)
def test_the_sloping_tail_explains_the_gap_to_the_log(scored, run, task, published, within):
    old, new = (scored(*run, task=task, protocol=f"ultralytics@{v}") for v in ("8.3.100", "8.4.37"))
    assert (old.map50, old.map50_95) == pytest.approx(published, abs=within)
    assert new.map50_95 < published[1] - 2 * within


def test_blood_test_predictions_against_val_labels_are_the_wrong_split(scored):
    folder, labels, _, sizes = BLOOD
    result = scored(folder, labels, "predictions_test.json", sizes)
    assert any("wrong split" in each and "144 of 288" in each for each in result.warnings)
