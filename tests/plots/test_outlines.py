import numpy as np
import pytest
from matplotlib.path import Path
from pycocotools import mask as coco_mask

from detscore import evaluate, read_ground_truth
from detscore.present.outlines import image_marks, outline_of
from support.scenes import HEIGHT, WIDTH, box, random_scene, truth_of


def drawn(**shape):
    return outline_of(read_ground_truth(truth_of([box(1, 1, [1, 2, 3, 4], **shape)])), 0)


def test_a_box_and_a_polygon_of_two_parts():
    assert drawn().rings[0].tolist() == [[1, 2], [4, 2], [4, 6], [1, 6]]
    parts = [[0, 0, 4, 0, 4, 4], [5, 5, 9, 5, 9, 9, 5, 9]]
    assert [ring.ravel().tolist() for ring in drawn(segmentation=parts).rings] == parts


def test_traced_rings_enclose_exactly_the_masks_pixels():
    bitmap = np.zeros((HEIGHT, WIDTH), np.uint8, order="F")
    bitmap[:30, -40:] = np.random.default_rng(0).random((30, 40)) < 0.7
    runs = coco_mask.encode(bitmap)
    rings = drawn(segmentation=runs | {"counts": runs["counts"].decode()}).rings
    centres = np.argwhere(np.ones_like(bitmap))[:, ::-1] + 0.5
    crossings = sum(Path(ring).contains_points(centres) for ring in rings)
    assert np.array_equal(crossings % 2, bitmap.ravel())


@pytest.mark.parametrize(
    ("skeleton", "bones"), [([[1, 2], [2, 3]], 1), ([[0, 1], [1, 2]], 1), ([[1, 9]], 0), ("x", 0)]
)
def test_bones_join_labelled_points_only(skeleton, bones):
    labels = truth_of([box(1, 1, [0, 0, 9, 9], keypoints=[1, 2, 2, 3, 4, 1, 0, 0, 0])])
    labels["categories"][0]["skeleton"] = skeleton
    outline = outline_of(read_ground_truth(labels), 0)
    assert outline.points.tolist() == [[1, 2], [3, 4]]
    assert outline.segments.tolist() == [[[1, 2], [3, 4]]] * bones


@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
@pytest.mark.parametrize("conf", [0, 0.5])
def test_the_marks_of_all_images_add_up_to_the_counts(task, conf):
    result = evaluate(*random_scene(1, task), conf=conf)
    images = range(len(result.truth.images))
    outcomes = [mark.outcome for image in images for mark in image_marks(result, image, conf)]
    point = result.operating_point
    counts = [outcomes.count(outcome) for outcome in ("tp", "found", "fp", "fn")]
    assert counts == [point.tp, point.tp, point.fp, point.fn]
