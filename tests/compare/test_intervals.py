import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_equal

from detscore import InputError, InputWarning, evaluate, intervals
from detscore.analysis.statistics.bootstrap import Draws, Resampling
from detscore.analysis.statistics.intervals import find_intervals
from detscore.analysis.statistics.uncertainty import intervals_of
from detscore.analysis.statistics.uncertainty import tested_differences as differences_of
from support.models import finding, single_objects
from support.scenes import random_scene, truth_of
from support.streams import fed, image_dicts


def test_recall_of_independent_objects_has_the_binomial_interval():
    truth = single_objects(400)
    low, high = intervals(evaluate(truth, finding(truth, range(300))), resamples=4000)["mAR@100"]
    margin = 1.96 * math.sqrt(0.75 * 0.25 / 400)
    assert (low, high) == pytest.approx((0.75 - margin, 0.75 + margin), abs=0.003)


@pytest.mark.parametrize(
    ("images", "quantile"), [(6, 2.571), (11, 2.228), (31, 2.042), (121, 1.98)]
)
def test_margins_and_p_values_follow_the_table_of_students_t(images, quantile):
    def draws(observed, error):
        spread = error * math.sqrt((images - 1) / images) * np.array([[-1], [1]])
        nothing = np.zeros(1)
        return Draws(
            ["x"], nothing + observed, observed + spread, np.array([images]), nothing, nothing
        )

    assert intervals_of(draws(0.5, 0.01))["x"].high - 0.5 == pytest.approx(quantile / 100, rel=0.01)
    *_, p_value = differences_of(draws(0, 0), draws(quantile / 100, 0.01))[0]
    assert p_value == pytest.approx(0.05, rel=0.04)


def test_every_defined_figure_lies_in_its_interval():
    result = evaluate(*random_scene(0, images=60))
    found = intervals(result)
    assert list(found.metrics) == list(result.metrics)
    for name, (low, high) in found.metrics.items():
        assert 0 <= low < result.metrics[name] < high <= 1
    assert list(found.per_class) == ["class 0", "class 1", "class 2"]
    for label, own in found.per_class.items():
        assert list(own) == ["AP50-95", "AP50", "AP75"]
        for name, (low, high) in own.items():
            assert low < result.per_class[label].metrics[name] < high


def test_only_the_seed_changes_the_bits():
    scene = random_scene(1, images=40)
    one = intervals(evaluate(*scene, threads=1))
    assert_equal(vars(intervals(evaluate(*scene, threads=5))), vars(one))
    assert intervals(pickle.loads(pickle.dumps(evaluate(*scene)))).metrics == one.metrics
    assert intervals(fed(image_dicts(*scene)[::-1]).compute()).metrics == one.metrics
    assert intervals(evaluate(*scene), seed=1)["mAP50"] != one["mAP50"]


def test_one_image_says_nothing_and_no_object_is_undefined():
    truth = single_objects(1)
    with pytest.warns(InputWarning, match="these labels have 1"):
        found = intervals(evaluate(truth, finding(truth, [0])))
    assert found["mAP50"] == (0, 1)
    assert np.isnan(found["mAP50-95_large"]).all()
    for classes in ((), ("cat",)):
        empty = intervals(evaluate(truth_of([], classes=classes), []))
        assert np.isnan(list(empty.metrics.values())).all()
    assert intervals(evaluate(single_objects(60), []))["mAP50"] == (0, 0)


def test_classes_of_one_image_each_have_the_interval_of_independent_objects():
    """No resample can change such a class's recall, yet another image of it would."""
    truth = single_objects(200, classes=[f"class {label}" for label in range(200)])
    with pytest.warns(InputWarning, match="200 of 200 classes"):
        low, high = intervals(evaluate(truth, finding(truth, range(100))))["mAR@100"]
    margin = 1.96 * math.sqrt(0.5 * 0.5 / 200)
    assert margin <= 0.5 - low <= 1.35 * margin
    assert high - 0.5 == pytest.approx(0.5 - low)


def test_leaving_out_sizes_and_caps_changes_no_headline():
    result = evaluate(*random_scene(0, images=60))
    whole, part = (
        find_intervals(result, Resampling(40), headlines_only=at) for at in (False, True)
    )
    assert part.metrics == {name: whole[name] for name in ("mAP50-95", "mAP50", "mAP75", "mAR@100")}
    assert part.per_class == whole.per_class


def test_rare_classes_are_warned_of():
    truth = single_objects(100, classes=list("abcdefghij"))
    with pytest.warns(InputWarning, match="10 of 10 classes occur in fewer than 20 images"):
        intervals(evaluate(truth, finding(truth, range(70))))
    assert not intervals(evaluate(single_objects(100), [])).warnings


@pytest.mark.parametrize(
    "options", [{"resamples": 0}, {"resamples": 1e3}, {"resamples": 10**9}, {"seed": -1}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=f"--{next(iter(options))} must be"):
        intervals(evaluate(*random_scene(0)), **options)
