"""Thresholds and calibration against brute force, and slices against scoring them alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from detscore import InputError, diagnose, evaluate
from support.detectors import healthy
from support.scenes import box, random_scene, truth_of, write


@pytest.mark.parametrize("seed", range(4))
def test_thresholds_are_the_best_that_meet_each_goal(seed):
    scene = random_scene(seed, images=30)
    goals = {"beta": 2, "precision": 0.4, "recall": 0.2, "false_alarms": 0.5}
    thresholds = diagnose(evaluate(*scene), **goals).thresholds
    results = [evaluate(*scene, conf=tenth / 10) for tenth in range(10, -1, -1)]
    for name, choices in [(None, thresholds.overall), *thresholds.per_class.items()]:
        points = [each.per_class[name] if name else each.operating_point for each in results]
        points = [point for point in points if point.tp]
        expected = [
            max(points, key=lambda p: 5 * p.tp / (5 * p.tp + 4 * p.fn + p.fp), default=None),
            max((p for p in points if p.precision >= 0.4), key=lambda p: p.tp, default=None),
            next((p for p in points if p.recall >= 0.2), None),
            max((p for p in points if p.fp <= 15), key=lambda p: p.tp, default=None),
        ]
        assert [p and (p.tp, p.fp, p.fn) for p in choices] == [
            p and (p.tp, p.fp, p.fn) for p in expected
        ]


def test_best_f1_is_the_results_operating_point():
    result = evaluate(*random_scene(1, ties=False))
    assert diagnose(result).thresholds.overall.best_f == result.operating_point


@pytest.mark.parametrize("goal", [{"precision": 90}, {"beta": -1}, {"recall": float("nan")}])
def test_impossible_goals_are_refused(goal):
    with pytest.raises(InputError, match=next(iter(goal))):
        diagnose(evaluate(*random_scene(0)), **goal)


def ranked(scores, hits):
    labels = [box(1, 1, [20 * at, 0, 9, 9]) for at in range(len(scores))]
    found = [box(1, 1, [20 * at, 0 if hit else 50, 9, 9]) for at, hit in enumerate(hits)]
    found = [each | {"score": float(score)} for each, score in zip(found, scores, strict=True)]
    return diagnose(evaluate(truth_of(labels), found, max_dets=None)).calibration


def test_bins_and_ece():
    calibration = ranked([1, 0.9, 0.3, 0.3], [True, False, True, False])
    assert calibration.counts.tolist() == [0, 0, 0, 2, 0, 0, 0, 0, 0, 2]
    assert_allclose(calibration.mean_score[[3, 9]], [0.3, 0.95])
    assert calibration.ece == pytest.approx((0.2 + 0.45) / 2)
    assert np.isnan(ranked([500, 2], [True, False]).ece)


@pytest.mark.parametrize("seed", range(4))
def test_the_map_is_the_isotonic_regression(seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(25, size=200) / 25
    hits = rng.random(200) < scores**2
    levels = np.unique(scores)
    means = {
        (a, b): hits[(a <= scores) & (scores <= b)].mean() for a in levels for b in levels if a <= b
    }
    # The max-min formula (Barlow et al., 1972).
    expected = [
        max(min(means[a, b] for b in levels[levels >= at]) for a in levels[levels <= at])
        for at in levels
    ]
    assert_allclose(ranked(scores, hits).probability(levels), expected)


@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
def test_an_image_slice_equals_scoring_those_images(task):
    truth, found = random_scene(2, task, images=30)
    for image in truth["images"]:
        image["site"] = "abc"[image["id"] % 3]
    slices = diagnose(evaluate(truth, found, conf=0.3), slice_by="site").slices["site"]
    assert list(slices) == ["a", "b", "c"]
    for site, part in slices.items():
        keys = [image["id"] for image in truth["images"] if image["site"] == site]
        alone = evaluate(truth, found, only_images=keys, conf=0.3)
        assert part.metrics == {name: alone.metrics[name] for name in part.metrics}
        assert (part.tp, part.fp) == (alone.operating_point.tp, alone.operating_point.fp)


def test_an_object_slice_equals_ignoring_the_other_objects():
    truth, found = random_scene(4, images=30)
    for label in truth["annotations"]:
        label["attributes"] = {"occluded": label["id"] % 2 == 0}
    slices = diagnose(evaluate(truth, found, classes=[1, 3]), slice_by="occluded").slices
    for label in truth["annotations"]:
        label["difficult"] = label["id"] % 2
    alone = evaluate(truth, found, classes=[1, 3])
    assert slices["occluded"]["True"].metrics["mAP50-95"] == alone.map50_95


def test_built_in_slices():
    labels = [[100, 70, 40, 40], [0, 50, 10, 40], [200, 20, 30, 10], [110, 80, 10, 10]]
    slices = diagnose(evaluate(truth_of([box(1, 1, each) for each in labels]), [])).slices
    assert {name: {k: v.objects for k, v in each.items()} for name, each in slices.items()} == {
        "size": {"small": 3, "medium": 1},
        "aspect_ratio": {"tall": 1, "square": 2, "wide": 1},
        "position": {"centre": 2, "outer": 1, "border": 1},
        "crowding": {"4 in image": 4},
    }


@pytest.mark.parametrize(
    "text",
    [
        "image_id,weather\n1,fog\n2,sun\n999,sun\n",
        "\ufeffCameras\r\n\r\nweather; File Name\r\nfog; img_1.jpg\r\n;\r\nsun; val/img_2.jpg\r\n",
        "annotation_id\tweather\n"
        + "".join(f"{n}\t{'fog' if n < 7 else 'sun'}\n" for n in range(13)),
    ],
)
def test_attributes_from_a_csv_file(tmp_path, text):
    path = tmp_path / "meta.csv"
    path.write_bytes(text.encode())
    slices = diagnose(evaluate(*healthy(images=3)), slice_by=path).slices["weather"]
    assert {name: part.objects for name, part in slices.items()} == {
        "fog": 6,
        "sun": 6,
        "(none)": 6,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,fog\n", "needs a header"),
        ("image,weather\nx,fog\n", "names no image"),
        ("image,weather\n", "no rows"),
        ("image,weather\n1,fog\n1,sun\n", "meta.csv:3 gives '1' other values"),
        ("image,weather\n1,fog,thick\n", "meta.csv:2 has more cells"),
        ("image,a,a\n1,x,y\n", "each attribute once"),
    ],
)
def test_bad_csv_files_are_refused(tmp_path, text, message):
    (tmp_path / "meta.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        diagnose(evaluate(*healthy(images=3)), slice_by=tmp_path / "meta.csv")


def test_numbers_are_cut_into_quarters_and_a_weak_slice_is_found(tmp_path):
    truth, found = healthy(images=100)
    for image in truth["images"]:
        image["lux"] = image["id"]
    found = [each for at, each in enumerate(found) if each["image_id"] > 25 or at % 3]
    diagnosis = diagnose(evaluate(write(tmp_path / "gt.json", truth), found), slice_by=["lux"])
    assert list(diagnosis.slices["lux"]) == ["1 to 25", "26 to 50", "51 to 75", "76 to 100"]
    assert any("'lux' is '1 to 25'" in finding.message for finding in diagnosis.findings)
