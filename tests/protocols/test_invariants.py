"""What must hold under every protocol and for every task. A new protocol inherits it all."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pycocotools import mask

import detscore
from detscore.scoring import curves, ranking
from detscore.scoring.geometry import Geometry
from detscore.scoring.mask_geometry import MaskGeometry
from detscore.scoring.oriented_geometry import QuadGeometry
from detscore.scoring.pose_geometry import PoseGeometry
from detscore.tables.tasks import SHAPE_OF_TASK
from support.oriented import oriented_scene, tables_of
from support.scenes import HEIGHT, WIDTH, random_scene


def scene_of(task, **options):
    if task == "obb":
        return oriented_scene(7, **options)
    return random_scene(7, "segm" if task == "boundary" else task, **options)


def assert_same_bits(result, other):
    for name in ("ap", "recall"):
        assert_array_equal(getattr(result.figures, name), getattr(other.figures, name))
    assert result.operating_point == other.operating_point
    assert result.signature == other.signature


def can_be_found(label):
    if "segmentation" in label:
        return mask.area(mask.frPyObjects(label["segmentation"], HEIGHT, WIDTH)).any()
    return label.get("num_keypoints", 1)


def perfect_predictions(score, task, monkeypatch):
    truth, _ = scene_of(task, crowds=False)
    truth["annotations"] = [each for each in truth["annotations"] if can_be_found(each)]
    result = score(truth, [{**each, "score": 1 / each["id"]} for each in truth["annotations"]])
    # A trapezoid loses half of its last step.
    best = 0.995 if result.protocol.interpolation.startswith("trapezoid") else 1
    assert result.metrics[result.primary] == pytest.approx(best, abs=1e-12)
    assert set(result.matches.outcome) == {"tp"}


def no_predictions(score, task, monkeypatch):
    result = score(scene_of(task)[0], [])
    assert result.metrics[result.primary] == result.operating_point.recall == 0


def no_objects(score, task, monkeypatch):
    truth, found = scene_of(task)
    result = score({**truth, "annotations": []}, found)
    assert np.isnan([*result.metrics.values(), result.operating_point.recall]).all()


def renamed_classes(score, task, monkeypatch):
    truth, found = scene_of(task)
    result = score(truth, found)
    truth, found = copy.deepcopy((truth, found))
    for each in truth["categories"]:
        each.update(id=90 - each["id"], name=f"new {each['name']}")
    for each in (*truth["annotations"], *found):
        each["category_id"] = 90 - each["category_id"]
    renamed = score(truth, found)
    assert_array_equal(renamed.figures.ap[::-1], result.figures.ap)
    assert_allclose([*renamed.metrics.values()], [*result.metrics.values()], rtol=1e-14)
    assert renamed.operating_point.f1 == pytest.approx(result.operating_point.f1)


def shuffled_images(score, task, monkeypatch):
    """Even with tied scores and overlaps: only the order within an image decides between them."""
    truth, found = scene_of(task)
    turn = np.random.default_rng(0).permutation(100)
    shuffled = {
        **truth,
        "images": sorted(truth["images"], key=lambda each: turn[each["id"]]),
        "annotations": sorted(truth["annotations"], key=lambda each: turn[each["image_id"]]),
    }
    reordered = sorted(found, key=lambda each: -turn[each["image_id"]])
    assert_same_bits(score(shuffled, reordered), score(truth, found))


def thread_count(score, task, monkeypatch):
    scene = scene_of(task, images=30)
    alone = score(*scene, threads=1)
    for geometry in (Geometry, MaskGeometry, PoseGeometry, QuadGeometry):
        monkeypatch.setattr(geometry, "predictions_per_piece", 9)
    for module in (curves, ranking):
        monkeypatch.setattr(module, "RANKED_PER_PIECE", 16)
    shared_out = score(*scene, threads=4)
    assert len(shared_out.scene.pieces) > 4
    assert 0 < alone.metrics[alone.primary] < 0.9
    assert_same_bits(shared_out, alone)


INVARIANTS = (
    perfect_predictions,
    no_predictions,
    no_objects,
    renamed_classes,
    shuffled_images,
    thread_count,
)


@pytest.mark.parametrize("invariant", INVARIANTS)
@pytest.mark.parametrize("task", SHAPE_OF_TASK)
@pytest.mark.parametrize("protocol", [*detscore.PROTOCOLS, "ultralytics@8.4.100"])
def test_invariant(protocol, task, invariant, monkeypatch):
    def score(truth, found, **options):
        tables = tables_of(truth, found, task)
        return detscore.evaluate(*tables, task=task, protocol=protocol, **options)

    invariant(score, task, monkeypatch)
