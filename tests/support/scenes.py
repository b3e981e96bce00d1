"""Seeded COCO scenes, built to hold ties, crowds, empty images and areas on a boundary."""

import json

import numpy as np
from pycocotools import mask as coco_mask

HEIGHT, WIDTH = 180, 240
# Coarse enough that overlaps tie, and that areas land on 32**2 and 96**2.
SIDES = (8, 16, 24, 32, 32, 48, 64, 96, 96, 120)


def box(image_id, category_id, bbox, **fields):
    return {"image_id": image_id, "category_id": category_id, "bbox": list(bbox), **fields}


def truth_of(annotations, images=(1,), classes=("cat",)):
    """A document in which the classes are numbered from 1."""
    return {
        "images": [
            {"id": key, "file_name": f"img_{key}.jpg", "width": WIDTH, "height": HEIGHT}
            for key in images
        ],
        "categories": [{"id": key, "name": name} for key, name in enumerate(classes, 1)],
        "annotations": [{"id": key, **each} for key, each in enumerate(annotations, 1)],
    }


def write(path, content):
    path.write_text(json.dumps(content))
    return path


def random_scene(seed, task="bbox", *, images=12, classes=3, most=8, ties=True, crowds=True):
    """The ground truth and the results list. Without `ties`, no two scores are equal."""
    rng = np.random.default_rng(seed)
    keys = rng.permutation(3 * images)[:images].tolist()
    objects, found = [], []
    for key in keys:
        for _ in range(rng.integers(most + 1)):
            label, bbox = int(rng.integers(classes)) + 1, _random_box(rng)
            crowd = int(crowds and rng.random() < 0.1)
            outline = rng.random((rng.integers(3, 9) if task != "keypoints" else 17, 2))
            for twin in range(rng.choice([1, 1, 1, 2])):
                placed = np.add(bbox, [8 * twin, 0, 0, 0]).tolist()
                area = bbox[2] * bbox[3] * rng.choice([1, 1, 0.6])
                shape = _true_shape(rng, task, outline, placed, crowd)
                objects.append(box(key, label, placed, area=float(area), iscrowd=crowd, **shape))
            for _ in range(rng.integers(4)):
                moved = np.add(bbox, rng.choice([0, 0, 0, 0, 1, 2, 4, -4], 4)).tolist()
                guess = label if rng.random() < 0.9 else int(rng.integers(classes)) + 1
                found.append(_prediction(task, key, guess, outline, moved))
        for _ in range(rng.integers(4)):
            label = int(rng.integers(classes)) + 1
            found.append(_prediction(task, key, label, rng.random((17, 2)), _random_box(rng)))
    for each in found:
        each["score"] = round(rng.random(), 1) if ties else rng.random()
    rng.shuffle(objects)
    rng.shuffle(found)
    return truth_of(objects, keys, [f"class {n}" for n in range(classes + 1)]), found


def _random_box(rng):
    width, height = rng.choice(SIDES, 2) if rng.random() < 0.6 else [rng.choice(SIDES)] * 2
    return [8 * int(rng.integers(14)), 8 * int(rng.integers(8)), int(width), int(height)]


def _placed(outline, bbox):
    return np.round(outline * bbox[2:] + bbox[:2], 2)


def _polygons(outline, bbox):
    around = np.argsort(np.arctan2(*(outline - 0.5).T))
    return [_placed(outline[around], bbox).ravel().tolist()]


def _string(polygons):
    runs = coco_mask.merge(coco_mask.frPyObjects(polygons, HEIGHT, WIDTH))
    return {"size": [HEIGHT, WIDTH], "counts": runs["counts"].decode()}


def _true_shape(rng, task, outline, bbox, crowd):
    if task == "keypoints":
        flags = rng.choice([0, 1, 2], 17) * (rng.random() < 0.85)
        points = np.column_stack([_placed(outline, bbox) * (flags[:, None] > 0), flags])
        return {"keypoints": points.ravel().tolist(), "num_keypoints": int((flags > 0).sum())}
    if task == "bbox":
        return {}
    polygons = _polygons(outline, bbox)
    if not crowd:
        return {"segmentation": polygons}
    pixels = coco_mask.decode(_string(polygons)).ravel("F")
    edges = np.flatnonzero(np.diff(pixels, prepend=0, append=2))
    return {"segmentation": {"size": [HEIGHT, WIDTH], "counts": np.diff(edges, prepend=0).tolist()}}


def _prediction(task, key, label, outline, bbox):
    if task == "bbox":
        return box(key, label, bbox)
    if task == "keypoints":
        points = np.column_stack([_placed(outline, bbox), np.ones(17)])
        shape = {"keypoints": points.ravel().tolist()}
    else:
        shape = {"segmentation": _string(_polygons(outline, bbox))}
    return {"image_id": key, "category_id": label, **shape}
