"""A shape's images, categories, annotations and predictions, as columns under COCO's keys."""

from typing import Any, NamedTuple

import numpy as np

from benchmarks.data import federated, outlines, poses
from benchmarks.data.detector import detect
from benchmarks.data.scene import Scene, make_scene
from benchmarks.data.shapes import Shape

Columns = dict[str, Any]  # Lists or arrays of one length, in the order of a record's keys.


class CocoColumns(NamedTuple):
    images: Columns
    categories: Columns
    annotations: Columns
    predictions: Columns


def coco_columns(shape: Shape) -> CocoColumns:
    rng = np.random.default_rng(shape.seed)
    scene = make_scene(shape, rng)
    detections = detect(shape, scene, rng)
    forms = outlines.random_forms(shape.objects, rng) if shape.outlines else None

    images, categories, annotations = _images(scene, rng), _categories(shape), _annotations(scene)
    if forms is not None:
        drawn = outlines.labelled_outlines(scene, forms, rng)
        annotations = drawn | annotations | drawn  # Its keys come first, and its `area` wins.
    if shape.federated:
        images |= federated.verified_classes(shape, scene, rng)
        categories |= federated.frequencies(shape)
        del annotations["iscrowd"]

    if shape.geometry == "boxes":
        geometry = {"bbox": detections.boxes_xywh}
    elif shape.geometry == "masks":
        assert forms is not None, "masks can be scored only against outlines"
        geometry = {"bbox": detections.boxes_xywh} if shape.boxes_beside_masks else {}
        geometry |= outlines.predicted_masks(scene, forms, detections, rng)
    else:
        true_poses = poses.random_poses(shape.objects, rng)
        categories["keypoints"] = [list(poses.STANDING)] * shape.classes
        annotations |= poses.labelled_keypoints(scene, true_poses, rng)
        geometry = poses.predicted_keypoints(true_poses, detections, rng)

    predictions = {
        "image_id": scene.image_ids[detections.image],
        "category_id": detections.label + 1,
        **geometry,
        "score": detections.score,
    }
    return CocoColumns(images, categories, annotations, predictions)


def _images(scene: Scene, rng: np.random.Generator) -> Columns:
    count = len(scene.image_ids)
    names = [f"{image_id:012}.jpg" for image_id in scene.image_ids]
    captured = np.datetime64("2013-11-14T00:00:00") + rng.integers(0, 10**6, count)
    return {
        "license": np.ones(count, np.int64),
        "file_name": names,
        "coco_url": [f"http://images.example.org/val2017/{name}" for name in names],
        "height": scene.image_sizes_wh[:, 1],
        "width": scene.image_sizes_wh[:, 0],
        "date_captured": [str(moment).replace("T", " ") for moment in captured],
        "flickr_url": [
            f"http://photos.example.org/{photo % 9999}/{photo}_{photo:010x}_z.jpg"
            for photo in rng.integers(10**9, 10**10, count)
        ],
        "id": scene.image_ids,
    }


def _categories(shape: Shape) -> Columns:
    ids = range(1, shape.classes + 1)
    return {
        "supercategory": [f"group {class_id // 8}" for class_id in ids],
        "id": ids,
        "name": [f"class {class_id}" for class_id in ids],
    }


def _annotations(scene: Scene) -> Columns:
    boxes_xywh = scene.boxes_xywh.round(2)
    return {
        "area": boxes_xywh[:, 2:].prod(axis=1).round(4),
        "iscrowd": scene.crowd.astype(np.int64),
        "image_id": scene.image_ids[scene.image],
        "bbox": boxes_xywh,
        "category_id": scene.label + 1,
        "id": np.arange(1, len(boxes_xywh) + 1),
    }
