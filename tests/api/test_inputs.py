"""Every way of giving COCO records, the defaults, and the refusals."""

import copy
import io
import json

import numpy as np
import pytest
from pycocotools import mask as coco_mask

import detscore
from detscore import InputError, InputWarning, evaluate
from support.reference import assert_same_summary, pycocotools_eval
from support.scenes import HEIGHT, WIDTH, box, random_scene, truth_of, write

SQUARE = [10, 10, 40, 40]
OUTLINE = [[10, 10, 50, 10, 50, 50, 10, 50]]
TRUTH, PREDICTIONS = random_scene(0)
STATS = pycocotools_eval(TRUTH, PREDICTIONS).stats


def columns(records):
    return {name: np.array([each[name] for each in records]) for name in records[0]}


def changed(records, field, change):
    return [{**each, field: change(each[field])} for each in records]


SPELLINGS = {
    "columns": columns(PREDICTIONS),
    "lists": {name: column.tolist() for name, column in columns(PREDICTIONS).items()},
    "array": np.array(
        [[p["image_id"], *p["bbox"], p["score"], p["category_id"]] for p in PREDICTIONS]
    ),
    "document": {**TRUTH, "annotations": PREDICTIONS},
    "numpy values": changed(changed(PREDICTIONS, "image_id", np.int64), "bbox", np.array),
    "ids as text": changed(changed(PREDICTIONS, "image_id", "{:04}".format), "category_id", str),
    "file names": changed(PREDICTIONS, "image_id", "C:\\val\\img_{}.JPG".format),
    "stems": changed(PREDICTIONS, "image_id", "img_{}".format),
    "class names": changed(PREDICTIONS, "category_id", lambda key: f"Class_{key - 1}"),
    "stream of lines": io.BytesIO("\r\n".join(map(json.dumps, PREDICTIONS)).encode("utf-16")),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_predictions_in_every_form(name):
    assert_same_summary(evaluate(TRUTH, SPELLINGS[name]), STATS)


def test_ground_truth_as_columns_and_read_once(tmp_path):
    assert_same_summary(
        evaluate({**TRUTH, "annotations": columns(TRUTH["annotations"])}, PREDICTIONS), STATS
    )
    truth = detscore.read_ground_truth(write(tmp_path / "gt.json", TRUTH))
    for _ in range(2):
        assert_same_summary(evaluate(truth, PREDICTIONS), STATS)


def test_the_models_own_class_list(tmp_path):
    shifted = changed(PREDICTIONS, "category_id", lambda key: 3 - key)
    (tmp_path / "names.txt").write_bytes(b"\xef\xbb\xbfclass 2\r\nclass 1\r\nclass 0\r\n\r\n")
    assert_same_summary(evaluate(TRUTH, shifted, pred_names=tmp_path / "names.txt"), STATS)


@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
def test_inputs_stay_as_they_were_and_nothing_is_printed(task, capsys):
    inputs = random_scene(1, task)
    before = copy.deepcopy(inputs)
    evaluate(*inputs).to_json()
    assert inputs == before
    assert capsys.readouterr().out == ""


def test_a_result_does_not_follow_later_changes_to_the_arrays():
    given = {name: column.astype(float) for name, column in columns(PREDICTIONS).items()}
    result = evaluate(TRUTH, given)
    given["score"][:], given["bbox"][:] = 0, 0
    assert result.to_json() == evaluate(TRUTH, PREDICTIONS).to_json()


def test_binary_arrays_score_as_their_run_lengths():
    truth, predictions = random_scene(2, "segm")
    bitmaps = changed(predictions, "segmentation", coco_mask.decode)
    stats = pycocotools_eval(truth, predictions, "segm").stats
    assert_same_summary(evaluate(truth, bitmaps), stats)
    assert_same_summary(evaluate(truth, columns(bitmaps)), stats)


@pytest.mark.parametrize("task", ["segm", "keypoints"])
def test_missing_areas_and_counts_are_derived(task):
    truth, predictions = random_scene(3, task, crowds=False)
    for each in truth["annotations"]:
        if task == "segm":
            each["area"] = float(
                coco_mask.area(coco_mask.frPyObjects(each["segmentation"], HEIGHT, WIDTH))[0]
            )
        else:
            each["area"] = each["bbox"][2] * each["bbox"][3] * 0.53
    stats = pycocotools_eval(truth, predictions, task).stats
    for each in truth["annotations"]:
        del each["area"], each["iscrowd"]
        each.pop("num_keypoints", None)
    assert_same_summary(evaluate(truth, predictions), stats)


def test_boxes_come_from_masks_on_both_sides(tmp_path):
    labels = write(
        tmp_path / "gt.json", truth_of([{"image_id": 1, "category_id": 1, "segmentation": OUTLINE}])
    )
    found = [box(1, 1, [], segmentation=[[10, 10, 50, 10, 50, 42, 10, 42]], score=1)]
    assert evaluate(labels, found, task="bbox").matches.overlap == [0.8]


def test_sigmas_come_from_the_option_the_category_or_the_skeleton():
    truth = truth_of([box(1, 1, SQUARE, area=800, keypoints=[20, 20, 2, 30, 30, 2])])
    found = [{"image_id": 1, "category_id": 1, "score": 1, "keypoints": [20, 20, 1, 34, 30, 1]}]
    with pytest.raises(InputError, match="--sigmas"):
        evaluate(truth, found)
    truth["categories"][0]["sigmas"] = [0.1, 0.05]
    assert evaluate(truth, found).matches.overlap == pytest.approx([(1 + np.exp(-1)) / 2])
    assert evaluate(truth, found, sigmas="0.1,0.1").matches.overlap == pytest.approx(
        [(1 + np.exp(-0.25)) / 2]
    )
    with pytest.raises(InputError, match=r"3 sigmas.* 2 keypoints"):
        evaluate(truth, found, sigmas=[0.1] * 3)


def test_seventeen_points_of_an_animal_do_not_get_a_persons_sigmas():
    truth, predictions = random_scene(0, "keypoints", classes=1)
    truth["categories"][0]["keypoints"] = [f"paw {letter}" for letter in "abcdefghijklmnopq"]
    with pytest.raises(InputError, match="--sigmas"):
        evaluate(truth, predictions)


def test_the_cap_is_lifted_where_it_would_cut_a_perfect_model():
    shelf = [box(1, 1, [n, 0, 1, 1]) for n in range(150)]
    truth, perfect = (
        truth_of([*shelf, box(2, 1, SQUARE)], (1, 2)),
        [{**each, "score": 1} for each in shelf],
    )
    with pytest.warns(InputWarning, match="150 objects.*no cap"):
        assert evaluate(truth, perfect, only_images=[1]).metrics["mAR@all"] == 1
    assert "mAR@all" in evaluate(truth, perfect, only_images=[2]).metrics
    assert evaluate(truth, perfect, only_images=[1], max_dets=100).metrics[
        "mAR@100"
    ] == pytest.approx(2 / 3)
    assert "mAR@100" in evaluate(truth_of(shelf[:100]), perfect).metrics


def test_a_difficult_object_absorbs_one_prediction():
    truth = truth_of([box(1, 1, SQUARE, difficult=1), box(1, 1, [90, 90, 9, 9])])
    found = [box(1, 1, SQUARE, score=0.9), box(1, 1, SQUARE, score=0.8)]
    assert evaluate(truth, found).matches.outcome.tolist() == ["ignored", "fp"]
    assert evaluate(truth, found, difficult="count").matches.outcome.tolist() == ["tp", "fp"]


def test_junk_boxes_are_false_positives():
    found = [
        box(1, 1, [50, 10, -40, 40], score=0.9),
        box(1, 1, [10, 10, 0, 0], score=0.8),
        box(1, 1, SQUARE, score=0.1),
    ]
    with pytest.warns(InputWarning, match=r"2 predicted boxes with no width.*predictions\[0\]"):
        assert evaluate(truth_of([box(1, 1, SQUARE)]), found).map50 == pytest.approx(1 / 3)


def test_a_class_that_the_labels_lack_stays_out_of_the_mean():
    found = [box(1, "cat", SQUARE, score=0.5), box(1, "lynx", SQUARE, score=0.9)]
    truth = truth_of([box(1, 1, SQUARE), box(1, 1, SQUARE)])
    result = evaluate(truth, found)
    assert result.map50 == pytest.approx(51 / 101)
    assert result.per_class["lynx"].fp == 1
    assert np.isnan(result.per_class["lynx"].ap50)
    assert ["found twice" in result.warnings[0], "'lynx'" in result.warnings[1]] == [True, True]
    assert evaluate(truth, found, rename={"lynx": "cat"}).map50 == pytest.approx(1)


def test_of_two_classes_with_one_name_the_labelled_one_keeps_it():
    truth = truth_of([box(1, 2, SQUARE)], classes=("cars", "cars"))
    assert list(evaluate(truth, [box(1, "cars", SQUARE, score=1)]).per_class) == [
        "cars (id 1)",
        "cars",
    ]


GOOD = box(1, 1, SQUARE, score=0.5, segmentation=OUTLINE)


def runs(counts, size=(HEIGHT, WIDTH)):
    return {"segmentation": {"size": list(size), "counts": counts}}


@pytest.mark.parametrize("in_files", [True, False])
@pytest.mark.parametrize(
    ("side", "change", "message"),
    [
        ("truth", {"bbox": [1, 1, -5, 5]}, r"annotations\[1\] \(id 2\) has a box of negative size"),
        ("truth", {"bbox": [1, np.nan, 5, 5]}, r"annotations\[1\].*NaN"),
        ("truth", {"area": np.nan}, r"annotations\[1\].*NaN as its area"),
        ("truth", {"image_id": 9}, r"annotations\[1\].*image_id 9"),
        ("truth", {"category_id": 9}, r"annotations\[1\].*category_id 9"),
        ("truth", {"bbox": None, "segmentation": None}, r"annotations\[1\].*no bbox"),
        ("truth", runs([5, 5]), r"annotations\[1\].*do not add up"),
        ("truth", runs([6], (2, 3)), r"annotations\[1\].*size \[2, 3\]"),
        ("found", {"score": None}, r"\[1\] has no score"),
        ("found", {"score": np.inf}, r"\[1\] has a score that is not a finite"),
        ("found", {"score": [0.5, 0.1]}, r"\[1\]: score must be a number"),
        ("found", {"bbox": [1, 2, 3, 4, 5]}, r"\[1\]: bbox must be four numbers"),
        ("found", {"bbox": [1, 2, "x", 4]}, r"\[1\]: bbox must be four numbers"),
        ("found", {"bbox": [1, 2, np.inf, 4]}, r"\[1\] has a box.*infinite"),
        ("found", {"image_id": 77}, r"\[1\] refers to image 77"),
        ("found", {"image_id": 1.5}, r"\[1\]: image_id must be an integer or a string"),
        ("found", {"image_id": [1]}, r"\[1\]: image_id must be an integer or a string"),
        ("found", {"category_id": 0}, r"\[1\] has category_id 0"),
        ("found", runs("PZ~1"), r"\[1\] has a corrupt run-length string"),
        ("found", runs("0P"), r"\[1\] has a corrupt run-length string"),
        ("found", runs("1O"), r"\[1\] has a corrupt run-length string"),
        ("found", runs("o" * 40 + "0"), r"\[1\] has a corrupt run-length string"),
        ("found", runs("55"), r"\[1\].*do not add up"),
        ("found", runs([HEIGHT * WIDTH, 1]), r"\[1\].*do not add up"),
        (
            "found",
            runs([HEIGHT * WIDTH], (WIDTH, HEIGHT)),
            r"\[1\] has a mask of size \[240, 180\]",
        ),
        ("found", {"segmentation": [[0, 0, 1e300, 5, 9, 9]]}, r"\[1\].*polygon coordinate.*limit"),
        ("found", {"segmentation": None}, r"\[1\] has no segmentation"),
        ("found", {"segmentation": "mask.png"}, r"\[1\]: segmentation must be"),
    ],
)
def test_refusals_name_the_record(side, change, message, in_files, tmp_path):
    sides = {"truth": [GOOD], "found": [GOOD]}
    sides[side] = [GOOD, GOOD | change, GOOD]
    inputs = truth_of(sides["truth"]), sides["found"]
    if in_files:
        inputs = write(tmp_path / "gt.json", inputs[0]), write(tmp_path / "pred.json", inputs[1])
    with pytest.raises(InputError, match=message):
        evaluate(*inputs, task="segm")


def test_a_wrong_number_of_keypoints_is_refused():
    truth, predictions = random_scene(0, "keypoints")
    predictions[3]["keypoints"] += [1, 1, 1]
    with pytest.raises(InputError, match=r"predictions\[3\] has 54 numbers.* 17 keypoints"):
        evaluate(truth, predictions)


@pytest.mark.parametrize("task", ["segm", "boundary", "keypoints"])
def test_a_task_is_refused_where_a_side_lacks_its_shapes(task):
    truth = truth_of([box(1, 1, SQUARE, segmentation=[])])
    with pytest.raises(InputError, match="--task bbox"):
        evaluate(truth, [GOOD], task=task)
    assert evaluate(truth, [GOOD]).task == "bbox"


def test_swapped_arguments_are_recognised():
    with pytest.raises(InputError, match="ground truth first"):
        evaluate(PREDICTIONS, TRUTH)


def test_an_image_listed_twice_counts_once_if_the_two_agree():
    twice = {**TRUTH, "images": TRUTH["images"] * 2}
    assert_same_summary(evaluate(twice, PREDICTIONS), STATS)
    twice["images"][-1] = {**twice["images"][-1], "file_name": "another.jpg"}
    with pytest.raises(InputError, match=r"images\[23\] has the id"):
        evaluate(twice, PREDICTIONS)


@pytest.mark.parametrize(
    "options",
    [
        {"iou": 50},
        {"iou": "0.9:0.5"},
        {"iou": []},
        {"max_dets": 0},
        {"max_dets": "many"},
        {"conf": np.nan},
        {"task": "boxes"},
        {"protocol": "koko"},
        {"classes": ["lynx"]},
        {"only_images": [999]},
        {"threads": 0},
        {"size_ranges": "32,96"},
        {"size_ranges": {"a": (9, 1)}},
        {"sigmas": [0]},
        {"rename": {"lynx": "cat"}},
    ],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        evaluate(TRUTH, PREDICTIONS, **options)


def test_ids_too_large_for_a_float_stay_apart():
    keys = (2**53, 2**53 + 1, 2**70)
    truth = truth_of([box(key, 1, SQUARE) for key in keys], keys)
    result = evaluate(truth, [box(2**53 + 1, 1, SQUARE, score=1)])
    assert result.matches.partner.tolist() == [1]
