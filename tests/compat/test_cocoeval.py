"""COCOeval gives pycocotools' arrays, records and lines, bit for bit."""

import copy
import pickle
import re

import numpy as np
import pytest

from detscore import InputError, InputWarning, compat
from support.drop_in import (
    REFERENCE,
    assert_same,
    assert_same_on_both,
    evaluator_of,
    figures,
    finished,
    indexed,
    summarized,
)
from support.scenes import box, random_scene, truth_of, write

TASKS = ["bbox", "segm", "keypoints"]
EDITS = {
    "default": {},
    "no classes": {"useCats": 0},
    "no classes, some of them, out of order": {"useCats": 0, "catIds": [3, 1]},
    "some classes and an unknown one": {"catIds": [3, 1, 3, 77]},
    "some images and an unknown one": {"imgIds": [*range(20, 0, -1), 999]},
    "an empty list of classes": {"catIds": []},
    "no images": {"imgIds": []},
    "tight caps": {"maxDets": [100, 2, 1]},
    "caps of MMDetection": {"maxDets": [100, 300, 1000]},
    "one cap three times": {"maxDets": [100, 100, 100]},
    "thresholds out of order": {"iouThrs": np.array([0.75, 0.0, 1.0, 0.5, 0.5])},
    "more lanes than a word": {"iouThrs": np.linspace(0.05, 0.95, 70)},
    "eleven recalls": {"recThrs": np.arange(11) * 0.1},
    "own sizes": {"areaRng": [[0, 1e10], [500, 2304]], "areaRngLbl": ["all", "medium"]},
}


def everything(evaluator):
    return {**figures(finished(evaluator)), "evalImgs": evaluator.evalImgs}


def as_paths(tmp_path, truth, found):
    return write(tmp_path / "truth.json", truth), write(tmp_path / "found.json", found)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("from_paths", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_arrays_records_and_overlaps(seed, from_paths, task, tmp_path):
    scene = random_scene(seed, task)
    scene = as_paths(tmp_path, *scene) if from_paths else scene
    ours, theirs = (evaluator_of(api, *scene, task) for api in (compat, REFERENCE))
    assert_same(everything(ours), everything(theirs))
    assert ours.stats[0] > 0
    # NumPy has an `exp` and an order of summing of its own.
    assert_same(ours.ious, theirs.ious, atol=1e-15 * (task == "keypoints"))
    # Now that the records have been read, the curves are drawn from them.
    assert_same(figures(summarized(ours)), figures(theirs))


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("route", ["at once", "from records", "step by step"])
def test_edited_params(edit, route, tmp_path):
    paths = as_paths(tmp_path, *random_scene(7))

    def caller(api):
        class Stepwise(api.COCOeval):
            def computeIoU(self, imgId, catId):
                return super().computeIoU(imgId, catId)

        chosen = Stepwise if route == "step by step" else None
        evaluator = evaluator_of(api, *paths, "bbox", chosen, **EDITS[edit])
        evaluator.evaluate()
        records = evaluator.evalImgs if route != "at once" else None
        return figures(summarized(evaluator)), records or evaluator.evalImgs

    assert_same_on_both(caller)


@pytest.mark.parametrize("task", TASKS)
def test_printed_lines(task, tmp_path, capsys):
    paths = as_paths(tmp_path, *random_scene(1, task))

    def caller(api):
        finished(evaluator_of(api, *paths, task))
        return re.sub(r"t=[\d.]+s", "", capsys.readouterr().out)

    assert "Average Recall     (AR) @[ IoU=0.50:0.95 | area= large" in assert_same_on_both(caller)


@pytest.mark.parametrize(
    ("name", "found", "task"),
    [
        ("coco-val2014-fake100", "pred_bbox.json", "bbox"),
        ("coco-val2014-fake100", "pred_segm.json", "segm"),
        ("coco-segm-elevator", "pred.json", "segm"),
        ("coco-keypoints-openpose", "pred.json", "keypoints"),
        ("coco-keypoints-one-image", "pred.json", "keypoints"),
    ],
)
def test_public_files(shared, name, found, task):
    folder = shared / "data" / name
    paths = folder / "gt.json", folder / found
    assert_same_on_both(lambda api: figures(finished(evaluator_of(api, *paths, task))))


def test_nothing_is_made_into_dicts_from_paths(tmp_path):
    evaluator = finished(
        evaluator_of(compat, *as_paths(tmp_path, *random_scene(0, "segm")), "segm")
    )
    assert not {"evalImgs", "ious", "eval", "_gts"} & vars(evaluator).keys()
    assert "dataset" not in {**vars(evaluator.cocoGt), **vars(evaluator.cocoDt)}


def test_annotations_are_not_indexed_to_score_them_all():
    evaluator = finished(evaluator_of(compat, *random_scene(0)))
    assert "anns" not in vars(evaluator.cocoGt)


@pytest.mark.parametrize("fault", [{"bbox": "none"}, {"category_id": None}])
def test_a_fault_in_a_label_that_is_not_asked_for_does_no_harm(fault):
    truth, found = random_scene(0)
    truth["annotations"][0] |= {"category_id": 77, **fault}
    assert_same_on_both(lambda api: figures(finished(evaluator_of(api, truth, found))))


def test_files_may_go_after_loading(tmp_path):
    truth, found = random_scene(0, "segm")
    paths = as_paths(tmp_path, truth, found)
    evaluator = evaluator_of(compat, *paths, "segm")
    for path in paths:
        path.write_text("[]")
    reference = evaluator_of(REFERENCE, truth, found, "segm")
    assert_same(figures(finished(evaluator)), figures(finished(reference)))
    assert evaluator.cocoGt.dataset == truth
    assert len(evaluator.cocoDt.anns) == len(found)


@pytest.mark.parametrize("task", TASKS)
def test_inputs_are_left_alone(task):
    truth, found = random_scene(0, task)
    before = copy.deepcopy((truth, found))
    labels = compat.COCO(truth)
    evaluator = finished(compat.COCOeval(labels, labels.loadRes(found), task))
    assert evaluator._gts
    assert evaluator._dts
    assert (truth, found) == before


def test_edits_after_loading_count(tmp_path):
    paths = as_paths(tmp_path, *random_scene(2))

    def caller(api):
        evaluator = evaluator_of(api, *paths)
        before = finished(evaluator).stats
        for annotation in evaluator.cocoGt.dataset["annotations"][::2]:
            annotation["area"], annotation["iscrowd"] = 5000, 0
        for result in list(evaluator.cocoDt.anns.values())[::3]:
            result["score"], result["area"] = 1 - result["score"], 10
        evaluator.cocoDt.anns[2] = {**evaluator.cocoDt.anns[2], "score": 2}
        assert finished(evaluator).stats.tolist() != before.tolist()
        return figures(evaluator)

    assert_same_on_both(caller)


def test_edited_records_and_arrays_count():
    def caller(api):
        evaluator = evaluator_of(api, *random_scene(2))
        evaluator.evaluate()
        for record in filter(None, evaluator.evalImgs[::2]):
            record["dtIgnore"][:] = True
        first = summarized(evaluator).stats
        evaluator.eval["precision"][:, :, 0] = -1
        evaluator.summarize()
        return first, evaluator.stats

    first, second = assert_same_on_both(caller)
    assert first[0] != second[0]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_copies_carry_on_from_any_step(task, clone, tmp_path):
    paths = as_paths(tmp_path, *random_scene(3, task))
    evaluator = evaluator_of(compat, *paths, task)
    for step in ("evaluate", "accumulate", "summarize"):
        evaluator = clone(evaluator)
        getattr(evaluator, step)()
    reference = finished(evaluator_of(REFERENCE, *paths, task))
    assert_same(figures(evaluator), figures(reference))
    assert_same(clone(evaluator).evalImgs, reference.evalImgs)


def with_loose_boxes(found):
    return [{**each, "bbox": [0, 0, 20 + row, 40]} for row, each in enumerate(found)]


@pytest.mark.parametrize("task", ["segm", "keypoints"])
def test_the_first_result_decides_how_all_are_sized(task):
    truth, found = random_scene(4, task)
    for results in (with_loose_boxes(found), [found[0], *with_loose_boxes(found[1:])]):
        for each in (task, "bbox"):
            assert_same_on_both(lambda api: everything(evaluator_of(api, truth, results, each)))  # noqa: B023


@pytest.mark.parametrize("task", ["segm", "keypoints"])
def test_boxes_are_taken_from_other_shapes(task):
    scene = random_scene(4, task)
    assert_same_on_both(lambda api: everything(evaluator_of(api, *scene, "bbox")))


def test_boxes_scored_as_masks_are_rectangles():
    truth, found = random_scene(4, "segm")[0], random_scene(4, "bbox")[1]
    found = [
        each for each in found if each["image_id"] in {image["id"] for image in truth["images"]}
    ]
    with pytest.warns(InputWarning, match="rectangular"):
        assert_same_on_both(lambda api: everything(evaluator_of(api, truth, found, "segm")))


def test_odd_boxes_unknown_classes_and_unused_flags():
    truth, found = random_scene(5)
    for result in found[::5]:
        result["bbox"][2] *= -1
    for result in found[::7]:
        result["bbox"][3] *= -1
    for result in found[::9]:
        result["category_id"] = 99
    for annotation in truth["annotations"][::4]:
        annotation.update(ignore=1, difficult=1)
    truth["annotations"][1]["bbox"][2] = -5
    truth["annotations"][2]["category_id"] = 99
    truth["annotations"][3]["image_id"] = 999
    assert_same_on_both(lambda api: everything(evaluator_of(api, truth, found)))


def test_an_array_of_results():
    truth, found = random_scene(6)
    rows = np.array([[r["image_id"], *r["bbox"], r["score"], r["category_id"]] for r in found])

    def caller(api):
        labels = indexed(api, truth)
        evaluator = api.COCOeval(labels, labels.loadRes(rows), "bbox")
        return everything(evaluator), evaluator.cocoDt.anns

    assert_same_on_both(caller)


def test_pycocotools_own_data_sets_are_taken():
    reference = evaluator_of(REFERENCE, *random_scene(6, "segm"), "segm")
    ours = finished(compat.COCOeval(reference.cocoGt, reference.cocoDt))
    assert_same(figures(ours), figures(finished(reference)))


# Where pycocotools crashes or is wrong, it is the judge on an input that it does get right.


@pytest.mark.parametrize("new_id", [lambda n: n - 1, lambda n: n % 3, lambda n: f"box {n}"])
@pytest.mark.parametrize("from_records", [False, True])
def test_annotation_ids_play_no_part(new_id, from_records):
    truth, found = random_scene(1)
    reference = finished(evaluator_of(REFERENCE, truth, found))
    for annotation in truth["annotations"]:
        annotation["id"] = new_id(annotation["id"])
    evaluator = evaluator_of(compat, truth, found)
    evaluator.evaluate()
    if from_records:
        evaluator.evalImgs = list(evaluator.evalImgs)
    assert_same(figures(summarized(evaluator)), figures(reference))


def test_id_zero_is_a_partner():
    truth = truth_of([box(1, 1, [0, 0, 9, 9], id=0, area=81, iscrowd=0)])
    evaluator = evaluator_of(compat, truth, [box(1, 1, [0, 0, 9, 9], score=1)])
    evaluator.evaluate()
    assert evaluator.evalImgs[0]["dtMatches"].all()
    assert not evaluator.evalImgs[0]["dtMatches"].astype(int).any()


def test_thresholds_as_a_plain_list():
    scene = random_scene(1)
    ours = finished(evaluator_of(compat, *scene, iouThrs=[0.5]))
    theirs = finished(evaluator_of(REFERENCE, *scene, iouThrs=np.array([0.5])))
    assert_same(figures(ours), figures(theirs))
    assert ours.stats[0] == ours.stats[1] > 0 > ours.stats[2]


@pytest.mark.parametrize("caps", [[1, 2, 3], [3], [1, 3]])
def test_the_headline_follows_a_changed_cap(caps):
    scene = random_scene(1)
    theirs = finished(evaluator_of(REFERENCE, *scene, maxDets=[1, 2, 3]))
    precision = theirs.eval["precision"][..., 0, -1]
    ours = finished(evaluator_of(compat, *scene, maxDets=caps))
    assert theirs.stats[0] == -1
    assert ours.stats[:6].tolist() == [precision[precision > -1].mean(), *theirs.stats[1:6]]


@pytest.mark.parametrize("task", TASKS)
def test_no_results_score_zero(task):
    truth, _ = random_scene(1, task)
    theirs = finished(REFERENCE.COCOeval(indexed(REFERENCE, truth), REFERENCE.COCO(), task))
    assert_same(figures(finished(evaluator_of(compat, truth, [], task))), figures(theirs))
    bare = compat.COCOeval(indexed(compat, truth), compat.COCO(), task)
    assert_same(everything(bare), everything(theirs))


def test_params_narrowed_after_evaluate_select_by_id():
    truth, found = random_scene(1)
    narrow = {
        "catIds": [2, 3],
        "imgIds": sorted(image["id"] for image in truth["images"])[5:],
        "iouThrs": np.array([0.75]),
    }
    ours = evaluator_of(compat, truth, found)
    ours.evaluate()
    vars(ours.params).update(narrow)
    theirs = finished(evaluator_of(REFERENCE, truth, found, **narrow))
    assert_same(figures(summarized(ours)), figures(theirs))


def test_a_second_run_without_classes_gives_the_same():
    evaluator = evaluator_of(compat, *random_scene(1), useCats=0)
    assert_same(figures(finished(evaluator)), figures(finished(evaluator)))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"catIds": [77]}, "catIds has 77, which was not evaluated"),
        ({"iouThrs": [0.3]}, "iouThrs has 0.3"),
        ({"maxDets": [1, 10, 300]}, "maxDets has grown"),
        ({"recThrs": [0.5, 0.1]}, "rising order"),
    ],
)
def test_accumulate_refuses_what_was_not_evaluated(edit, message):
    evaluator = evaluator_of(compat, *random_scene(1))
    evaluator.evaluate()
    vars(evaluator.params).update(edit)
    with pytest.raises(InputError, match=message):
        evaluator.accumulate()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"score": float("nan")}, r"results\[3\] has no score"),
        ({"bbox": [0, 0, float("nan"), 1]}, r"results\[3\] has a box"),
        ({"bbox": [0, 0, 1]}, r"results\[3\]: bbox must be four numbers"),
        ({"image_id": 999}, "1 image that the ground truth lacks"),
    ],
)
def test_faulty_results_are_named(fault, message):
    truth, found = random_scene(1)
    found[3].update(fault)
    with pytest.raises(InputError, match=message):
        finished(evaluator_of(compat, truth, found))


def test_labels_without_the_shapes_to_compare():
    with pytest.raises(InputError, match=r"cocoGt holds no keypoints .* with 'bbox'"):
        finished(evaluator_of(compat, *random_scene(1), "keypoints"))


def test_steps_out_of_order_are_refused():
    evaluator = evaluator_of(compat, *random_scene(1))
    with pytest.raises(RuntimeError, match="evaluate"):
        evaluator.accumulate()
    with pytest.raises(RuntimeError, match="accumulate"):
        evaluator.summarize()
