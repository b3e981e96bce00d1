"""COCO's dicts and queries are those of pycocotools."""

import copy
import json

import numpy as np
import pytest

from detscore import InputError, compat
from support.drop_in import REFERENCE, assert_same, assert_same_on_both, finished, indexed
from support.scenes import random_scene, write

DICTS = "dataset", "anns", "imgs", "cats", "imgToAnns", "catToImgs"


def dicts(coco):
    return {name: getattr(coco, name) for name in DICTS}


def test_queries(shared):
    def caller(api):
        coco = api.COCO(str(shared / "data/coco-val2014-fake100/gt.json"))
        images, classes = coco.getImgIds(), coco.getCatIds()
        return [
            images,
            classes,
            coco.getCatIds(catNms=["dog", "car"]),
            coco.getCatIds(supNms=["animal"], catIds=classes[:20]),
            coco.getImgIds(catIds=[1, 3]),
            coco.getImgIds(imgIds=images[:30], catIds=1),
            coco.getAnnIds(),
            coco.getAnnIds(imgIds=images[9::-1], catIds=np.array([1, 3]), iscrowd=False),
            coco.getAnnIds(areaRng=[0, coco.anns[coco.getAnnIds()[0]]["area"]]),
            coco.loadImgs(images[0]),
            [coco.annToRLE(each) for each in coco.anns.values()],
            [coco.annToMask(each) for each in coco.loadAnns(coco.getAnnIds(iscrowd=True))],
            dicts(coco),
        ]

    assert_same_on_both(caller)


@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
@pytest.mark.parametrize("form", ["list", "file", "file with other fields", "uneven file"])
def test_loaded_results(task, form, tmp_path):
    truth, found = random_scene(0, task)
    if form == "file with other fields":
        found[3].update(id=900, area=1, note={"seen": ["é", None]})
    if form == "uneven file":
        found[3]["keypoints" if task == "bbox" else "bbox"] = [1, 2, 3, 4]
    path = write(tmp_path / "found.json", found)
    assert_same_on_both(
        lambda api: dicts(
            indexed(api, truth).loadRes(copy.deepcopy(found) if form == "list" else str(path))
        )
    )


def test_boxes_written_as_integers_stay_integers(tmp_path):
    truth, found = random_scene(0)
    results = compat.COCO(truth).loadRes(write(tmp_path / "found.json", found))
    assert {type(number) for number in results.anns[1]["bbox"]} == {int}


@pytest.mark.parametrize(
    "dataset",
    [
        {"images": [{"id": 1}], "categories": [{"id": 1}]},
        {"images": [{"id": 1}], "annotations": [{"id": 1, "image_id": 1, "caption": "A cat."}]},
        {"images": [{"id": 1, "depth": float("inf")}], "categories": [], "annotations": []},
        {},
    ],
    ids=["no annotations", "captions", "infinity", "empty"],
)
def test_files_that_hold_no_detections(dataset, tmp_path):
    path = write(tmp_path / "file.json", dataset)
    assert_same_on_both(lambda api: dicts(api.COCO(str(path))))


def test_caption_results(tmp_path):
    truth, captions = {"images": [{"id": 1}, {"id": 2}]}, [{"image_id": 2, "caption": "A cat."}]
    path = write(tmp_path / "captions.json", captions)
    assert_same_on_both(lambda api: dicts(indexed(api, truth).loadRes(str(path))))


def test_an_assigned_data_set_keeps_the_old_index_until_it_is_made_again(tmp_path):
    path = write(tmp_path / "truth.json", random_scene(0)[0])

    def caller(api):
        coco = api.COCO(str(path))
        coco.dataset = random_scene(1)[0]
        before = coco.getImgIds()
        coco.createIndex()
        return before, dicts(coco)

    assert_same_on_both(caller)


def test_the_index_is_of_the_annotations_that_were_listed_when_it_was_made():
    truth, found = random_scene(0)

    def caller(api):
        coco = indexed(api, truth)
        del coco.dataset["annotations"][::2]
        evaluator = finished(api.COCOeval(coco, coco.loadRes(copy.deepcopy(found)), "bbox"))
        return evaluator.stats, sorted(coco.anns), coco.catToImgs

    assert_same_on_both(caller)


def test_a_copy_has_dicts_of_its_own(tmp_path):
    truth = random_scene(0)[0]
    original = compat.COCO(write(tmp_path / "truth.json", truth))
    copy.deepcopy(original).anns[1]["area"] = -1
    assert original.dataset == truth


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(encoding, tmp_path):
    truth, path = random_scene(0)[0], tmp_path / "truth.json"
    path.write_text(json.dumps(truth, indent=1), encoding, newline="\r\n")
    assert_same(dicts(compat.COCO(path)), dicts(indexed(REFERENCE, truth)))


def test_faulty_files(tmp_path):
    truth, found = random_scene(0)
    with pytest.raises(FileNotFoundError):
        compat.COCO(tmp_path / "absent.json")
    (tmp_path / "cut.json").write_text(json.dumps(truth)[:-9])
    with pytest.raises(InputError, match=r"cut\.json is not valid JSON"):
        compat.COCO(tmp_path / "cut.json")
    (tmp_path / "deep.json").write_text("[" * 100_000)
    with pytest.raises(InputError, match=r"deep\.json is not valid JSON"):
        compat.COCO(tmp_path / "deep.json")
    with pytest.raises(AssertionError, match="loadRes"):
        compat.COCO(write(tmp_path / "found.json", found))
    with pytest.raises(AssertionError, match="must be a list"):
        compat.COCO(truth).loadRes(write(tmp_path / "truth.json", truth))
    with pytest.raises(AssertionError, match="do not correspond"):
        compat.COCO(truth).loadRes(write(tmp_path / "other.json", [{**found[0], "image_id": 999}]))


@pytest.mark.parametrize("task", ["segm", "keypoints"])
def test_show_draws_every_annotation(task):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    coco = compat.COCO(random_scene(0, task)[0])
    annotations = list(coco.anns.values())
    coco.showAnns(annotations, draw_bbox=True)
    axes = pyplot.gca()
    shapes = sum(task == "segm" or each["num_keypoints"] > 0 for each in annotations)
    assert len(axes.patches) + len(axes.images) + len(axes.lines) == len(annotations) + shapes
    pyplot.close()
