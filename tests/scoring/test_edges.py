"""The matcher and the curve builder, on the smallest scenes that tell one rule from the next."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from detscore import PROTOCOLS, InputError, evaluate
from detscore.scoring import pairing
from detscore.scoring.curves import curves
from detscore.tables.detections import ImageClasses
from detscore.workers import Workers
from support import plain_rules
from support.oriented import tables_of
from support.reference import assert_same_curves, pycocotools_eval, undefined_as_nan
from support.scenes import box, random_scene, truth_of

SQUARE, FAR = [0, 0, 10, 10], [100, 100, 10, 10]


def scored(labels, boxes, protocol="coco", **changes):
    """The predictions come by falling score, and `changes` are to the protocol."""
    labels = [each if isinstance(each, dict) else box(1, 1, each) for each in labels]
    truth = truth_of(labels, classes=("cat", "dog"))
    found = [box(1, 1, bbox, score=1 / (rank + 2)) for rank, bbox in enumerate(boxes)]
    return evaluate(truth, found, protocol=replace(PROTOCOLS[protocol], **changes))


def pose(offsets, **fields):
    points = [number for offset in offsets for number in (50 + offset, 50, 2)]
    return {"image_id": 1, "category_id": 1, "keypoints": points, **fields}


@pytest.mark.parametrize(("iou", "offsets"), [(0.2, [17.5] * 3), (0.5, [0, 0, 900, 900])])
def test_a_pose_that_just_reaches_the_threshold_is_not_passed_over(iou, offsets):
    truth = truth_of([pose([0] * len(offsets), bbox=[0, 0, 100, 100], area=10_000)])
    result = evaluate(truth, [pose(offsets, score=1)], iou=[iou], sigmas=[0.05] * len(offsets))
    similarity = np.exp(-np.square(offsets) / 0.1**2 / 10_000 / 2).mean()
    assert result.matches.overlap == pytest.approx([similarity])


@pytest.mark.parametrize("x", [4.5, 5, 5.5])
@pytest.mark.parametrize("y", [4.5, 5, 5.5])
def test_boxes_that_meet_only_in_their_extra_pixel_are_paired(x, y):
    # Tiny neighbours on each side make the image's bands far narrower than the pixel.
    labels = [[5, 5, 0, 0], *(box(1, 2, [at, at, 0, 0]) for at in (4, 6))]
    shared = (1 - abs(x - 5)) * (1 - abs(y - 5))
    result = scored(labels, [[x, y, 0, 0]], "voc", iou_thresholds=(0.1,))
    assert result.matches.overlap.tolist() == [shared / (2 - shared)]


def test_more_objects_in_an_image_than_a_word_has_bits():
    truth, found = random_scene(3, images=2, classes=2, most=150)
    assert len(truth["annotations"]) > 128
    assert_same_curves(evaluate(truth, found, max_dets=100), pycocotools_eval(truth, found))


def test_more_pairs_in_an_image_than_are_listed_at_once():
    """Every prediction overlaps every object, and finds the one that it equals."""
    boxes = [[at / 100, 0, 100, 100] for at in range(70)]
    result = scored(boxes, boxes[::-1])
    assert result.matches.partner.tolist() == list(range(70))[::-1]


@pytest.mark.parametrize(
    ("height", "is_small", "is_medium"),
    [(np.nextafter(32, 0), True, False), (32, True, True), (np.nextafter(32, 33), False, True)],
)
def test_a_false_positive_on_the_edge_of_two_size_ranges_counts_in_both(
    height, is_small, is_medium
):
    labels = [SQUARE, [0, 0, 50, 50]]
    metrics = scored(labels, [[100, 100, 32, height], *labels]).metrics
    assert metrics["mAP50-95_small"] == pytest.approx(0.5 if is_small else 1)
    assert metrics["mAP50-95_medium"] == pytest.approx(0.5 if is_medium else 1)


def test_the_limit_on_pairs_is_for_each_image_alone(monkeypatch):
    truth = truth_of([box(image, 1, SQUARE) for image in (1, 2, 3)] * 2, images=(1, 2, 3))
    found = [box(image, 1, SQUARE, score=1) for image in (1, 2, 3)] * 2
    monkeypatch.setattr(pairing, "MAX_PAIRS", 4)
    assert evaluate(truth, found).map50 == pytest.approx(1)
    with pytest.raises(InputError, match="Image 2 has more pairs"):
        evaluate(truth, [*found, found[1]])


def test_equal_boxes_pass_a_threshold_of_one_despite_rounding():
    inexact = [0.1, 0.7, 0.2, 0.1]
    result = scored([inexact], [inexact], iou_thresholds=(1,))
    assert 1 - 1e-12 < result.matches.overlap < 1


def test_a_strict_threshold_in_32_bits_refuses_an_equal_overlap():
    results = [scored([SQUARE], [[0, 0, 10, 5]], "ultralytics", strict=each) for each in (0, 1)]
    assert [each.matches.outcome.tolist() for each in results] == [["tp"], ["fp"]]


def test_under_best_any_an_object_of_another_size_still_draws_its_prediction():
    small, medium = [0, 0, 30, 30], [0, 0, 34, 34]
    assert scored([small, medium], [medium]).metrics["mAR_small"] > 0
    assert scored([small, medium], [medium], matching="best-any").metrics["mAR_small"] == 0


def test_shapes_of_no_area_are_left_out_where_the_protocol_says_so():
    flat = [50, 50, 10, 0]
    result = scored([SQUARE, flat], [flat, SQUARE], drops_empty=True)
    assert result.matches.outcome.tolist() == ["dropped", "tp"]
    assert result.per_class["cat"].objects == 1
    assert scored([SQUARE], [flat], drops_flat=True).matches.outcome == "dropped"


@pytest.mark.parametrize(("honours_ignore", "objects"), [(False, 2), (True, 1)])
def test_the_ignore_field_counts_only_where_the_protocol_honours_it(honours_ignore, objects):
    result = scored([SQUARE, box(1, 1, FAR, ignore=1)], [SQUARE], honours_ignore=honours_ignore)
    assert result.per_class["cat"].objects == objects


def test_a_class_that_is_not_labelled_exhaustively_has_no_false_positives():
    labels = truth_of([box(image, 1, SQUARE) for image in (1, 2)], images=(1, 2))
    truth, found = tables_of(labels, [box(image, 1, FAR, score=1) for image in (1, 2)])
    truth = replace(truth, incomplete=ImageClasses(np.int32([1]), np.int32([0])))
    result = evaluate(truth, found, protocol=replace(PROTOCOLS["coco"], federated=True))
    assert result.matches.outcome.tolist() == ["fp", "ignored"]


@pytest.mark.parametrize("scores", [[2, 1, 3], [1, 2, 3], [3, 1, 2], [3, 2, 4, 1], [2, 1, 4, 3]])
def test_scores_too_close_for_the_sort_key_are_ranked_up_to_both_ends(scores):
    found = [box(n, 1, SQUARE, score=0.5 + score * 2.0**-53) for n, score in enumerate(scores)]
    truth = truth_of([box(n, 1, SQUARE) for n in range(len(scores))], images=range(len(scores)))
    # This one counts in no lane, and stretches the range of scores that the key must hold.
    truth["annotations"].append(box(0, 1, FAR, id=99, iscrowd=1))
    result = evaluate(truth, [*found, box(0, 1, FAR, score=-1e300)])
    expected = sorted((each["score"] for each in found), reverse=True)
    assert result.raw_curve("cat").score.tolist() == expected


def test_the_slope_to_full_recall_starts_at_the_last_prediction():
    for objects, hits in [(2, 1), (50, 49)]:
        labels = [[20 * n, 0, 10, 10] for n in range(objects)]
        result = scored(labels, [*labels[:hits], FAR], "yolov5")
        curve = plain_rules.trapezoid([True] * hits + [False], objects, drops=False)
        assert result.map50 == pytest.approx(curve, abs=1e-12)


def test_counts_at_thresholds_beyond_the_first_word_of_lanes():
    thresholds = (*np.linspace(0.1, 0.2, 70).tolist(), 0.5, 0.9)
    boxes = [SQUARE, [100, 100, 10, 3], [50, 50, 5, 5]]
    result = scored([SQUARE, FAR], boxes, iou_thresholds=thresholds)
    assert result.operating_point.conf == 1 / 2
    at_all_scores = evaluate(result.truth, result.predictions, iou=thresholds, conf=0)
    counts = [(each.tp, each.fp) for each in at_all_scores.by_iou.values()]
    assert counts == [(2, 1)] * 70 + [(1, 2)] * 2


def test_of_equal_peaks_of_f1_the_highest_score_is_taken():
    nowhere = [50, 50, 5, 5]
    point = scored([SQUARE, FAR], [SQUARE, nowhere, nowhere, FAR]).operating_point
    assert (point.conf, point.f1) == (1 / 2, 2 / 3)  # All four give 4 / 6.


def test_without_a_hit_the_operating_point_counts_every_prediction():
    point = scored([SQUARE], [FAR, FAR]).operating_point
    assert (point.conf, point.fp) == (1 / 3, 2)


def test_an_image_of_weight_n_counts_as_n_copies_in_every_size_range():
    truth, found = random_scene(8, images=6, ties=False)
    result, weights = evaluate(truth, found), np.array([0, 1, 2, 3, 1, 0], np.int64)
    keys = np.repeat(result.truth.images.keys, weights).tolist()

    def copies(records):
        return [
            {**each, "image_id": n}
            for n, key in enumerate(keys)
            for each in records
            if each["image_id"] == key
        ]

    labels = [{**each, "id": n} for n, each in enumerate(copies(truth["annotations"]), 1)]
    copied = truth_of(labels, range(len(keys)), result.truth.classes.names)
    expected = undefined_as_nan(pycocotools_eval(copied, copies(found)).eval["precision"])
    figures = curves(result.scene, result.outcomes, result.ranked, Workers(), image_weights=weights)
    assert_allclose(figures.ap[:, :4], expected[..., -1].mean(axis=1).transpose(1, 2, 0))


def test_a_prediction_that_counts_only_beyond_the_first_word_of_lanes_is_ranked():
    thresholds = (*np.linspace(0.1, 0.2, 64).tolist(), 0.9)
    labels = [box(1, 1, FAR, iscrowd=1), SQUARE]
    half_in_the_crowd = [95, 100, 10, 10]
    result = scored(labels, [half_in_the_crowd, SQUARE], iou_thresholds=thresholds, size_ranges=())
    assert result.figures.ap[0, 0, -2:] == pytest.approx([1, 0.5])
    assert result.outcomes.required_objects(64).tolist() == [False, True]


@pytest.mark.parametrize("area", [-1.0, np.nan])
def test_a_largest_area_that_holds_no_object_is_refused(area):
    with pytest.raises(InputError, match="largest_area must be 0 or more"):
        replace(PROTOCOLS["coco"], largest_area=area)


def test_all_point_curves_are_read_at_a_recall_and_not_past_it():
    precision = scored([SQUARE, FAR], [SQUARE], "voc").curves.precision[0, :, 0, 0, 0]
    assert precision.tolist() == [1] * 51 + [0] * 50


def test_a_score_of_minus_zero_ties_with_zero():
    found = [box(1, 1, SQUARE, score=-0.0), box(1, 1, FAR, score=0.0)]
    assert evaluate(truth_of([box(1, 1, SQUARE)]), found).map50 == pytest.approx(1)


@pytest.mark.parametrize(("false", "conf"), [(1, 0.5), (3, 0.9)])
def test_false_positives_tied_with_a_hit_count_against_its_f1(false, conf):
    found = [box(1, 1, SQUARE, score=0.9), box(1, 1, FAR, score=0.5)]
    found += [box(1, 1, [50, 50, 5, 5], score=0.5)] * false
    result = evaluate(truth_of([box(1, 1, SQUARE), box(1, 1, FAR)]), found)
    assert result.operating_point.conf == conf  # 2 / 3 against 4 / (4 + false).
