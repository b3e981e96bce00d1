import json
from collections import Counter
from dataclasses import astuple

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from detscore import evaluate
from detscore.demo import write_demo
from detscore.demo.geometry import area, box_xywh, rectangle, silhouette


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("demo"))


def text_bytes(files):
    texts = sorted(files.obb_labels.parent.rglob("*.txt"))
    return [path.read_bytes() for path in (*astuple(files), *texts) if path.is_file()]


def map50_95(labels, results, task, **image_attributes):
    truth = COCO(str(labels))
    judge = COCOeval(truth, truth.loadRes(str(results)), task)
    judge.params.imgIds = [
        image["id"] for image in truth.imgs.values() if image_attributes.items() <= image.items()
    ]
    judge.evaluate()
    judge.accumulate()
    judge.summarize()
    return judge.stats[0]


def test_the_seed_decides_every_byte_and_nothing_is_printed(demo, tmp_path, capsys):
    assert text_bytes(write_demo(tmp_path / "again")) == text_bytes(demo)
    assert set(text_bytes(write_demo(tmp_path / "other", seed=1))).isdisjoint(text_bytes(demo))
    assert capsys.readouterr() == ("", "")


def test_every_listed_picture_exists_at_its_stated_size(demo):
    images = json.loads(demo.labels.read_bytes())["images"]
    assert len(images) == 60
    for image in images:
        with Image.open(demo.images / image["file_name"]) as picture:
            assert picture.size == (image["width"], image["height"])


def test_labels_have_skewed_classes_every_size_crowds_and_empty_images(demo):
    labels = json.loads(demo.labels.read_bytes())["annotations"]
    per_class = sorted(Counter(label["category_id"] for label in labels).values())
    per_size, _ = np.histogram([label["area"] for label in labels], [0, 32**2, 96**2, np.inf])
    assert [label["id"] for label in labels] == list(range(1, len(labels) + 1))
    assert len(per_class) == 6
    assert per_class[-1] > 5 * per_class[0]
    assert per_size.min() >= 30
    assert sum(label["iscrowd"] for label in labels) == 2
    assert len({label["image_id"] for label in labels}) == 58


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
def test_boxes_and_areas_agree_with_the_masks(demo):
    truth = COCO(str(demo.labels))
    for label in truth.anns.values():
        rows, columns = np.nonzero(truth.annToMask(label))
        x, y, width, height = label["bbox"]
        corners = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        assert corners == pytest.approx([x, y, x + width, y + height], abs=3)
        assert rows.size == pytest.approx(label["area"], rel=0.1, abs=15)


@pytest.mark.parametrize(("model", "expected"), [("better", 0.65), ("worse", 0.45)])
def test_box_scores_are_believable(demo, model, expected):
    assert map50_95(demo.labels, getattr(demo, model), "bbox") == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("task", "prefix"), [("segm", ""), ("keypoints", "pose_")])
def test_the_better_model_also_wins_on_masks_and_poses(demo, task, prefix):
    labels, better, worse = (getattr(demo, prefix + name) for name in ("labels", "better", "worse"))
    assert 0.2 < map50_95(labels, worse, task) < map50_95(labels, better, task) - 0.1


def test_the_oriented_set_is_read_as_dota_and_ranks_the_models(demo):
    better, worse = (evaluate(demo.obb_labels, path) for path in (demo.obb_better, demo.obb_worse))
    assert (better.task, len(better.truth.images), len(better.per_class)) == ("obb", 20, 3)
    assert 0.2 < worse.map50_95 < better.map50_95 - 0.1
    assert better.truth.corners.min() >= 0


def test_night_is_harder_than_day(demo):
    day = map50_95(demo.labels, demo.better, "bbox", time_of_day="day")
    night = map50_95(demo.labels, demo.better, "bbox", time_of_day="night")
    assert night < day - 0.1


def test_a_silhouette_is_the_union_of_its_parts():
    cross = silhouette([rectangle(0, 1, 3, 1), rectangle(1, 0, 1, 3)])
    assert box_xywh(cross) == pytest.approx([0, 0, 3, 3], abs=0.11)
    assert area(cross) == pytest.approx(5, rel=0.03)
