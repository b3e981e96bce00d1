"""Each way in which one benchmark's tool departs from another's, on the smallest scene."""

from dataclasses import replace

import numpy as np
import pytest

from detscore import PROTOCOLS, InputError, evaluate
from detscore.tables.detections import ImageClasses
from support.oriented import corners_of, normalised, oriented_scene, quad, tables_of
from support.scenes import box, random_scene, truth_of

SQUARE, HALF, FAR = [0, 0, 10, 10], [0, 0, 10, 5], [100, 100, 10, 10]


def label(bbox, **fields):
    return box(1, 1, bbox, **fields)


def scored(protocol, labels, boxes, **options):
    """The predictions come by falling score."""
    found = [box(1, 1, bbox, score=1 / (rank + 2)) for rank, bbox in enumerate(boxes)]
    return evaluate(truth_of(labels), found, protocol=protocol, **options)


def outcomes(*given, **options):
    return scored(*given, **options).matches.outcome.tolist()


@pytest.mark.parametrize(
    ("protocol", "ap"),
    [
        ("coco", 51 / 101),
        ("voc07", 6 / 11),
        ("dota", 6 / 11),
        ("voc", 0.5),
        ("openimages", 0.5),
        ("yolov5", 0.75),
        ("ultralytics@8.4.36", 0.75),
        ("ultralytics@8.4.37", 0.495),
        ("ultralytics", 0.495),
    ],
)
def test_one_hit_among_two_objects_under_each_interpolation(protocol, ap):
    assert scored(protocol, [label(SQUARE), label(FAR)], [SQUARE]).map50 == pytest.approx(ap)


@pytest.mark.parametrize(
    ("protocol", "second"),
    [
        ("coco", "tp"),
        ("ultralytics@8.4.176", "tp"),
        ("ultralytics@8.4.175", "fp"),
        ("yolov5", "fp"),
        ("voc", "fp"),
        ("openimages", "fp"),
    ],
)
def test_best_any_does_not_fall_back_on_a_free_object(protocol, second):
    labels = [label(SQUARE), label([1, 0, 10, 10])]
    assert outcomes(protocol, labels, [SQUARE, SQUARE]) == ["tp", second]


@pytest.mark.parametrize(("protocol", "partner"), [("coco", 1), ("voc", 0), ("ultralytics", 0)])
def test_equal_overlaps_go_to_the_first_or_the_last_object(protocol, partner):
    labels = [label(SQUARE), label([2, 0, 10, 10])]
    assert scored(protocol, labels, [[1, 0, 10, 10]]).matches.partner.tolist() == [partner]


def test_voc_boxes_include_both_end_pixels():
    assert scored("voc", [label(SQUARE)], [HALF]).matches.overlap == 66 / 121
    assert scored("voc", [label([5, 5, 0, 0])], [[5, 5, 0, 0]]).matches.overlap == 1


def test_an_overlap_of_exactly_a_half_passes_in_voc_and_not_in_dota():
    assert outcomes("voc07", [label([0, 0, 9, 9])], [[0, 0, 9, 4]]) == ["tp"]
    assert outcomes("dota", [label([0, 0, 9, 9])], [[0, 0, 9, 4]]) == ["fp"]
    truth = truth_of([quad(1, 1, [0, 0, 6, 6, 0, 12, -6, 6])])
    tables = tables_of(truth, [quad(1, 1, [0, 0, 3, 3, -3, 9, -6, 6], score=1)])
    assert [evaluate(*tables, protocol=name).map50 for name in ("voc", "dota")] == [1, 0]


def test_difficult_object_outcompetes_a_regular_one_and_absorbs_many():
    labels = [label([1, 0, 10, 10]), label(SQUARE, difficult=1)]
    assert outcomes("voc", labels, [SQUARE] * 3) == ["ignored"] * 3
    assert outcomes("coco", labels, [SQUARE] * 3) == ["tp", "ignored", "fp"]
    assert outcomes("voc", labels, [SQUARE] * 3, difficult="count") == ["tp", "fp", "fp"]


def test_group_of_is_one_object_that_its_best_prediction_finds():
    labels = [label([0, 0, 50, 50], iscrowd=1), label(SQUARE)]
    result = scored("openimages", labels, [SQUARE, SQUARE, [30, 30, 5, 5], [46, 0, 10, 10]])
    assert result.matches.outcome.tolist() == ["tp", "tp", "ignored", "fp"]
    assert result.matches.partner.tolist() == [1, 0, 0, -1]
    assert result.per_class["cat"].objects == 2


@pytest.mark.parametrize(("score", "outcome"), [(0.1, "tp"), (0, "ignored"), (-10, "dropped")])
def test_group_of_is_found_only_by_a_score_above_zero(score, outcome):
    truth, found = truth_of([label(SQUARE, iscrowd=1)]), [box(1, 1, HALF, score=score)]
    assert evaluate(truth, found, protocol="openimages").matches.outcome == outcome


def test_open_images_counts_false_positives_only_of_verified_classes():
    found = [box(image, 1, FAR, score=0.5) for image in (1, 2, 3)]
    truth, predictions = tables_of(truth_of([label(SQUARE)], images=(1, 2, 3)), found)
    unverified = evaluate(truth, predictions, protocol="openimages")
    assert unverified.matches.outcome.tolist() == ["fp", "ignored", "ignored"]
    assert "which classes were looked for" in unverified.warnings[0]
    truth = replace(truth, verified=ImageClasses(np.int32([1]), np.int32([0])))
    result = evaluate(truth, predictions, protocol="openimages")
    assert result.matches.outcome.tolist() == ["fp", "fp", "ignored"]


def test_open_images_drops_boxes_without_width_or_height():
    boxes = [[0, 0, 0, 5], [9, 9, -5, -5], SQUARE]
    assert outcomes("openimages", [label(SQUARE)], boxes) == ["dropped", "dropped", "tp"]


def test_ultralytics_rounds_overlaps_and_thresholds_to_32_bits():
    just_short = [[0, 0, 10, 5 - 1e-9]]
    assert outcomes("ultralytics", [label(SQUARE)], just_short) == ["tp"]
    assert outcomes("coco", [label(SQUARE)], just_short) == ["fp"]
    # As a 32-bit float, 0.7 is below the 64-bit threshold.
    assert scored("ultralytics", [label(SQUARE)], [[0, 0, 10, 7]]).by_iou[0.7].tp == 1


def test_ultralytics_drops_repeated_label_rows():
    result = scored("ultralytics", [label(SQUARE)] * 3, [SQUARE])
    assert result.map50 == pytest.approx(0.995)
    assert "leaves out 2 repeated labels" in result.warnings[-1]
    assert scored("coco", [label(SQUARE)] * 3, [SQUARE]).per_class["cat"].objects == 3


def test_oriented_labels_with_one_hull_are_not_repeats():
    labels = [quad(1, 1, np.round(corners_of(0, 0, 40, 10, angle))) for angle in (0.5, -0.5)]
    result = evaluate(*tables_of(truth_of(labels), []), task="obb", protocol="ultralytics")
    assert result.per_class["cat"].objects == 2


def test_ultralytics_discards_crowds_so_that_they_absorb_nothing():
    labels = [label(SQUARE, iscrowd=1), label(FAR)]
    assert outcomes("ultralytics", labels, [SQUARE]) == ["fp"]
    assert scored("ultralytics", labels, []).per_class["cat"].objects == 1


def test_ultralytics_caps_an_image_over_all_its_classes():
    found = [box(1, 2, FAR, score=0.9)] * 300 + [box(1, 1, SQUARE, score=0.1)]
    truth = truth_of([label(SQUARE)], classes=("cat", "dog"))
    assert evaluate(truth, found, protocol="ultralytics").map50 == 0
    assert evaluate(truth, found, protocol="ultralytics", max_dets=301).map50 > 0.99


def test_the_newest_ultralytics_raises_its_cap_to_the_fullest_image():
    boxes = [[20 * n, 0, 10, 10] for n in range(320)]
    labels = [label(bbox) for bbox in boxes]
    result = scored("ultralytics", labels, [FAR, *boxes])
    assert result.metrics["mAR@320"] == pytest.approx(319 / 320)
    assert "the cap is 320" in result.warnings[0]
    assert scored("ultralytics@8.4.100", labels, boxes).metrics["mAR@300"] == 300 / 320


def test_ultralytics_precision_and_recall_are_class_means_between_scores():
    truth = truth_of([label(SQUARE), box(1, 2, SQUARE)], classes=("cat", "dog", "cow"))
    found = [box(1, 1, SQUARE, score=0.8), box(1, 1, FAR, score=0.4), box(1, 3, FAR, score=0.9)]
    result = evaluate(truth, found, protocol="ultralytics", conf=0.6)
    assert result.per_class["cat"].precision == pytest.approx(0.75)
    assert result.per_class["dog"].precision == 0
    point = result.operating_point
    assert (point.precision, point.recall) == pytest.approx((0.375, 0.5))
    assert (point.tp, point.fp, point.fn) == (1, 1, 1)


def test_ultralytics_misses_a_person_without_keypoints():
    pose = {"keypoints": [5, 5, 2] * 17}
    truth = truth_of(
        [label(SQUARE, keypoints=[0, 0, 0] * 17), label(FAR, keypoints=[99, 99, 2] * 17)]
    )
    found = [box(1, 1, SQUARE, score=1, **pose)]
    assert evaluate(truth, found).matches.outcome == "ignored"
    matches = evaluate(truth, found, protocol="ultralytics").matches
    assert (matches.outcome, len(matches.missed)) == ("fp", 2)


def test_ultralytics_oks_takes_its_scale_from_the_box_and_one_over_k_as_sigmas():
    truth = truth_of([label(SQUARE, area=100, keypoints=[5, 5, 2] * 4)])
    found = [box(1, 1, SQUARE, score=1, keypoints=[8, 5, 1] * 4)]
    overlap = evaluate(truth, found, protocol="ultralytics").matches.overlap
    assert overlap == pytest.approx(np.exp(-9 / (0.5**2 * 53 * 2)))


def test_ultralytics_does_not_take_17_unflagged_points_for_cocos():
    truth = truth_of([label(SQUARE, keypoints=[5, 5, 2] * 17)])
    truth["categories"][0]["kpt_shape"] = [17, 2]
    found = [box(1, 1, SQUARE, score=1, keypoints=[6, 5, 1] * 17)]
    overlap = evaluate(truth, found, protocol="ultralytics").matches.overlap
    assert overlap == pytest.approx(np.exp(-1 / ((2 / 17) ** 2 * 53 * 2)))


@pytest.mark.parametrize(
    ("protocol", "weight"),
    [("yolov5", 0.1), ("ultralytics@8.3.100", 0.1), ("ultralytics@8.3.200", 0), ("ultralytics", 0)],
)
def test_fitness_weighs_map50_only_in_older_releases(protocol, weight):
    result = scored(protocol, [label(SQUARE)], [[0, 0, 10, 7.2]])
    assert result.to_json()["fitness"] == pytest.approx(0.995 * (weight + (1 - weight) * 0.5))


@pytest.mark.parametrize("task", ["segm", "keypoints"])
def test_fitness_of_masks_and_poses_includes_that_of_boxes(task):
    scene = random_scene(0, task)
    own, boxes = (
        evaluate(*scene, task=each, protocol="ultralytics", classes=[1, 2])
        for each in (task, "bbox")
    )
    assert boxes.map50_95 > 0
    assert own.fitness == own.map50_95 + boxes.map50_95


def test_other_protocols_have_no_fitness():
    result = scored("coco", [label(SQUARE)], [SQUARE])
    assert np.isnan(result.fitness)
    assert "fitness" not in result.to_json()


def test_a_release_is_named_in_the_signature_with_no_departures():
    signature = scored("Ultralytics@v8.3.100", [label(SQUARE)], [SQUARE]).signature
    assert "|protocol:ultralytics@8.3.100|iou:0.5:0.95:0.05|cap:300|truth:" in signature


@pytest.mark.parametrize("name", ["ultralytics@", "ultralytics@8.4", "ultralytics@5.0.0", "voc@1"])
def test_a_name_that_fits_no_one_rule_is_refused(name):
    with pytest.raises(InputError, match="ultralytics@"):
        scored(name, [], [])


@pytest.mark.parametrize(
    ("task", "protocol"),
    [("bbox", "coco"), ("bbox", "ultralytics"), ("bbox", "openimages"), ("obb", "dota")],
)
def test_normalised_coordinates_give_the_same_ap(task, protocol):
    tables = tables_of(*(oriented_scene if task == "obb" else random_scene)(0))
    pixels, shares = (evaluate(*each, protocol=protocol) for each in (tables, normalised(tables)))
    assert shares.metrics[shares.primary] == pixels.metrics[pixels.primary]


def test_normalised_coordinates_leave_figures_by_size_undefined():
    result = evaluate(*normalised(tables_of(*random_scene(0))))
    undefined = [name for name, value in result.metrics.items() if np.isnan(value)]
    assert undefined == [name for name in result.metrics if "_" in name]
    assert np.isnan(result.curves.recall[:, :, 1:]).all()


@pytest.mark.parametrize(
    ("task", "protocol"),
    [("bbox", "voc"), ("segm", "coco"), ("keypoints", "coco"), ("obb", "ultralytics")],
)
def test_normalised_coordinates_are_refused_where_pixels_matter(task, protocol):
    truth, _ = oriented_scene(0) if task == "obb" else random_scene(0, task)
    # No predictions, since predicted run lengths would tell the sizes.
    tables = tables_of(truth, [], task)
    with pytest.raises(InputError, match="--image-sizes"):
        evaluate(*normalised(tables), task=task, protocol=protocol)


def test_a_protocol_becomes_another_by_its_fields_alone():
    scene, target = random_scene(3), PROTOCOLS["ultralytics"]
    disguised = evaluate(*scene, protocol=replace(target, name="coco"))
    assert disguised.metrics == evaluate(*scene, protocol=target).metrics
    assert "arithmetic:float32" in disguised.signature


def test_the_manual_has_every_protocol_and_field(pytestconfig):
    page = (pytestconfig.rootpath / "docs/protocols.md").read_text(encoding="utf-8")
    names = [*PROTOCOLS, *vars(PROTOCOLS["coco"])]
    assert [name for name in names if f"`{name}`" not in page] == []
