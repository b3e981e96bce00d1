"""The diagnosis of a low score where objects are dense, or image sizes unknown."""

import numpy as np

from detscore import evaluate
from support.oriented import normalised, tables_of
from support.scenes import box, truth_of


def dense(seed):
    places = np.random.default_rng(seed).uniform(0, 110, (1200, 2)).tolist()
    return [box(n // 30, 1, [*at, 30, 30], score=1 / (n % 30 + 1)) for n, at in enumerate(places)]


def test_the_wrong_split_is_seen_although_dense_objects_are_hit_by_chance():
    result = evaluate(truth_of(dense(0), range(40)), dense(1))
    assert result.map50 > 0.05
    assert "wrong split" in result.warnings[0]


def test_a_weak_model_is_not_taken_for_the_wrong_split():
    result = evaluate(truth_of(dense(0), range(40)), dense(0)[::10])
    assert result.map50 < 0.15
    assert result.warnings == []


def test_normalised_predictions_are_seen_without_image_sizes():
    found = [{**each, "bbox": [value / 200 for value in each["bbox"]]} for each in dense(0)]
    truth = {"images": [{"id": key} for key in range(40)], "annotations": dense(0)}
    assert "only the predicted boxes all lie within 0..1" in evaluate(truth, found).warnings[0]


def test_normalised_tables_are_not_blamed_for_being_so():
    result = evaluate(*normalised(tables_of(truth_of(dense(0), range(40)), dense(1))))
    assert result.truth.normalised
    assert "wrong split" in result.warnings[0]


def test_one_class_numbered_from_1_is_too_high():
    truth = {"images": [{"id": key} for key in range(40)], "annotations": dense(0)}
    found = [{**each, "category_id": 2} for each in dense(0)]
    assert any("one too high" in message for message in evaluate(truth, found).warnings)
