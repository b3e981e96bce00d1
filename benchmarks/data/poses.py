"""People with COCO's 17 keypoints."""

from typing import Any

import numpy as np

from benchmarks.data.detector import Detections
from benchmarks.data.scene import Floats, Scene, place_in_boxes

# Each pair's distance from the midline and from the top, for someone standing in a unit box.
_PAIRS = {
    "eye": (0.05, 0.06),
    "ear": (0.11, 0.08),
    "shoulder": (0.25, 0.21),
    "elbow": (0.35, 0.37),
    "wrist": (0.38, 0.50),
    "hip": (0.16, 0.53),
    "knee": (0.17, 0.74),
    "ankle": (0.18, 0.94),
}
STANDING = {"nose": (0.5, 0.09)} | {
    f"{side}_{part}": (0.5 + sign * offset, height)
    for part, (offset, height) in _PAIRS.items()
    for side, sign in (("left", 1), ("right", -1))
}


def random_poses(count: int, rng: np.random.Generator) -> Floats:
    """(count, 17, 2), in the unit square."""
    return np.clip(rng.normal(list(STANDING.values()), 0.08, (count, len(STANDING), 2)), 0, 1)


def labelled_keypoints(scene: Scene, poses: Floats, rng: np.random.Generator) -> dict[str, Any]:
    """The `num_keypoints` and `keypoints` of each object. Crowds and small people have none."""
    labelled = ~scene.crowd & (scene.boxes_xywh[:, 2:].prod(axis=1) > 45**2)
    flags = rng.choice(3, poses.shape[:2], p=[0.3, 0.1, 0.6]) * labelled[:, None]
    points = place_in_boxes(poses, scene.boxes_xywh[:, None]).round().astype(np.int64)
    triples = np.dstack([points * (flags > 0)[..., None], flags])
    return {
        "num_keypoints": np.count_nonzero(flags, axis=1),
        "keypoints": triples.reshape(len(poses), -1),
    }


def predicted_keypoints(
    poses: Floats, detections: Detections, rng: np.random.Generator
) -> dict[str, Any]:
    """The `bbox` and `keypoints` of each detection: roughly its object's pose, in its own box."""
    count = len(detections.image)
    rough_poses = rng.normal(detections.inherit(poses, random_poses(count, rng)), 0.015)
    points = place_in_boxes(rough_poses, detections.boxes_xywh[:, None]).round(2)
    confidence = rng.beta(2, 1, points.shape[:2]).round(2)
    # vernier needs a box. Tools size a pose by its box or else by the extent of its points, so
    # the box is that extent.
    return {
        "bbox": np.hstack([points.min(axis=1), np.ptp(points, axis=1)]),
        "keypoints": np.dstack([points, confidence]).reshape(count, -1),
    }
