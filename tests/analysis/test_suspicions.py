"""A score that a mistake in the files has lowered gets its diagnosis."""

import numpy as np
import pytest

from detscore import evaluate
from support.scenes import HEIGHT, WIDTH, box, random_scene, truth_of


def healthy(seed):
    rng = np.random.default_rng(seed)
    labels = [
        box(n // 3, int(rng.integers(1, 4)), [*rng.uniform(20, 150, 2), *rng.uniform(10, 30, 2)])
        for n in range(90)
    ]
    return truth_of(labels, range(30), "abc"), [{**each, "score": rng.random()} for each in labels]


def warnings_for(change):
    truth, predictions = healthy(0)
    return " ".join(evaluate(truth, [each | change(each) for each in predictions]).warnings)


def test_a_healthy_model_gets_no_warning():
    assert evaluate(*healthy(0)).warnings == []


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        (lambda x, y, w, h: [x, y, x + w, y + h], "xyxy"),
        (lambda x, y, w, h: [x + w / 2, y + h / 2, w, h], "cxcywh"),
        (lambda x, y, w, h: [x / WIDTH, y / HEIGHT, w / WIDTH, h / HEIGHT], "normalised"),
    ],
)
def test_box_layouts(mistake, named):
    assert named in warnings_for(lambda each: {"bbox": mistake(*each["bbox"])})


def test_shifted_classes():
    assert "shifted" in warnings_for(lambda each: {"category_id": each["category_id"] % 3 + 1})


def test_the_wrong_split():
    assert "wrong split" in evaluate(healthy(0)[0], healthy(1)[1]).warnings[0]


def test_predictions_that_were_already_cut():
    assert "cut already" in warnings_for(lambda each: {"score": max(each["score"], 0.25)})


def test_a_conf_given_in_percent_is_pointed_out():
    assert any("--conf 25" in each for each in evaluate(*random_scene(0), conf=25).warnings)
    assert not any("--conf" in each for each in evaluate(*random_scene(0), conf=1).warnings)


def test_a_wrong_area_is_named_as_the_reason_for_a_low_pose_score():
    truth, predictions = random_scene(0, "keypoints")
    for each in truth["annotations"]:
        each["area"] = 1
    assert any(
        "`area` that cannot be right" in each for each in evaluate(truth, predictions).warnings
    )
