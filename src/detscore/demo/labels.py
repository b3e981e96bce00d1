"""The scenes as COCO ground truth."""

from dataclasses import replace
from random import Random

import numpy as np

from detscore.demo.figures import CLASSES, CONFUSABLE, Figure
from detscore.demo.geometry import Points, area, box_xywh, contains, flat_xy, rasterise, stretched
from detscore.demo.scenes import HEIGHT, WIDTH, Scene, clipped
from detscore.present.outlines import COCO_BONES

Record = dict[str, object]

_PAIRED_JOINTS = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
_KEYPOINTS = ["nose", *(f"{side}_{name}" for name in _PAIRED_JOINTS for side in ("left", "right"))]
_UNLABELLED, _HIDDEN, _VISIBLE = 0, 1, 2
_FAULTS = ("missing",) * 3 + ("wrong_class",) * 2 + ("loose_box",) * 2 + ("duplicate",)


def located(scene: Scene, name: str, points: Points) -> Record:
    """The fields that labels and predictions share."""
    return {"image_id": scene.image_id, "category_id": _class_id(name), "bbox": box_xywh(points)}


def outlined(scene: Scene, name: str, outline: Points) -> Record:
    return located(scene, name, outline) | {"segmentation": [flat_xy(outline)]}


def keypoint_triples(keypoints: Points, flags: list[int]) -> list[float]:
    xy = flat_xy(keypoints)
    return [value for triple in zip(xy[::2], xy[1::2], flags, strict=True) for value in triple]


def object_labels(scenes: list[Scene], rng: Random) -> Record:
    """Boxes and masks of every class, with a few faults planted among the vehicles."""
    # By day the models find vehicles with confidence, which is what exposes a faulty label.
    by_day = [figure for scene in scenes if scene.time_of_day == "day" for figure in scene.figures]
    vehicles = [id(figure) for figure in by_day if figure.name in CONFUSABLE]
    faults = dict(zip(rng.sample(vehicles, len(_FAULTS)), _FAULTS, strict=True))
    annotations = [
        _annotation(scene, labelled)
        for scene in scenes
        for figure in scene.figures
        for labelled in _with_fault(figure, faults.get(id(figure)))
    ]
    annotations += [_crowd_annotation(scene) for scene in scenes if scene.crowd]
    return _ground_truth(scenes, annotations, [_category(name) for name in CLASSES])


def pose_labels(scenes: list[Scene]) -> Record:
    """The people alone, with COCO's 17 keypoints."""
    annotations = []
    for scene in scenes:
        for depth, figure in enumerate(scene.figures):
            if figure.name == "person":
                pose = _pose(figure.keypoints, _visibility(figure, scene.figures[depth + 1 :]))
                annotations.append(_annotation(scene, figure) | pose)
        if scene.crowd:
            no_pose = _pose(np.zeros(len(_KEYPOINTS), complex), [_UNLABELLED] * len(_KEYPOINTS))
            annotations.append(_crowd_annotation(scene) | no_pose)
    person = _category("person") | {"keypoints": _KEYPOINTS, "skeleton": COCO_BONES}
    return _ground_truth(scenes, annotations, [person])


def _with_fault(figure: Figure, fault: str | None) -> list[Figure]:
    match fault:
        case "missing":
            return []
        case "wrong_class":
            return [replace(figure, name=CONFUSABLE[figure.name])]
        case "loose_box":
            return [replace(figure, outline=clipped(stretched(figure.outline, 1.25, 1.35)))]
        case "duplicate":
            return [figure, replace(figure, outline=stretched(figure.outline, 0.98, 0.97))]
    return [figure]


def _visibility(person: Figure, nearer: list[Figure]) -> list[int]:
    flags = np.full(len(_KEYPOINTS), _VISIBLE)
    for figure in nearer:
        flags[contains(figure.outline, person.keypoints)] = _HIDDEN
    return [int(flag) for flag in flags]


def _pose(keypoints: Points, flags: list[int]) -> Record:
    labelled = len(flags) - flags.count(_UNLABELLED)
    return {"keypoints": keypoint_triples(keypoints, flags), "num_keypoints": labelled}


def _annotation(scene: Scene, figure: Figure) -> Record:
    size = round(area(figure.outline), 1)
    return outlined(scene, figure.name, figure.outline) | {"area": size, "iscrowd": 0}


def _crowd_annotation(scene: Scene) -> Record:
    outlines = [person.outline for person in scene.crowd]
    # COCO's runs go down the columns, and the first one is background.
    pixels = rasterise(outlines, WIDTH, HEIGHT).ravel(order="F")
    run_starts = np.flatnonzero(np.diff(pixels)) + 1
    counts = np.diff(run_starts, prepend=0, append=pixels.size).tolist()
    return located(scene, "person", np.concatenate(outlines)) | {
        "segmentation": {"size": [HEIGHT, WIDTH], "counts": counts},
        "area": int(pixels.sum()),
        "iscrowd": 1,
    }


def _class_id(name: str) -> int:
    return CLASSES.index(name) + 1


def _category(name: str) -> Record:
    return {"id": _class_id(name), "name": name}


def _ground_truth(scenes: list[Scene], annotations: list[Record], classes: list[Record]) -> Record:
    images = [
        {
            "id": scene.image_id,
            "file_name": scene.file_name,
            "width": WIDTH,
            "height": HEIGHT,
            "setting": scene.setting,
            "time_of_day": scene.time_of_day,
        }
        for scene in scenes
    ]
    return {
        "info": {"description": "Synthetic street and park scenes, drawn by detscore"},
        "images": images,
        "annotations": [{"id": n} | record for n, record in enumerate(annotations, start=1)],
        "categories": classes,
    }
