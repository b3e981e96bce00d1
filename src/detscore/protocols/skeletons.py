"""The OKS sigmas of each class."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from detscore.tables.arrays import Floats
from detscore.tables.catalogs import Classes
from detscore.tables.errors import InputError, quoted

_LIMBS = {"shoulder": 0.79, "elbow": 0.72, "wrist": 0.62, "hip": 1.07, "knee": 0.87, "ankle": 0.89}


def _both_sides(parts: dict[str, float]) -> dict[str, float]:
    return {side + part: value for part, value in parts.items() for side in ("left", "right")}


# Ten times the sigmas: the references divide at run time, and the last bit shows.
COCO_SKELETON = {"nose": 0.26, **_both_sides({"eye": 0.25, "ear": 0.35, **_LIMBS})}
CROWDPOSE_SKELETON = {**_both_sides(_LIMBS), "head": 0.79, "neck": 0.79}
BODY_SHARE = 0.53  # Of its box, on average over COCO's people.
SIGMA_FIELDS = ("sigmas", "kpt_oks_sigmas", "oks_sigmas", "keypoint_sigmas")


def coco_sigmas() -> Floats:
    return _sigmas(COCO_SKELETON, COCO_SKELETON)


def _sigmas(skeleton: dict[str, float], names: Iterable[str]) -> Floats:
    return np.array([skeleton[name] / 10 for name in names])


def class_sigmas(
    classes: Classes,
    label: int,
    points: int,
    given: Sequence[float] | None,
    *,
    uniform: bool = False,
) -> Floats:
    """The `given` ones, else the category's own, else those of the skeleton that it has."""
    name = quoted(classes.names[label])
    own = (classes.attribute(field)[label] for field in SIGMA_FIELDS)
    stated = given or next((sigmas for sigmas in own if sigmas is not None), None)
    if stated is None and uniform:
        is_coco = points == len(COCO_SKELETON) and classes.attribute("kpt_shape")[label] != [17, 2]
        return coco_sigmas() if is_coco else np.full(points, 1 / points)
    if stated is None:
        known = _known_sigmas(classes.attribute("keypoints")[label], points)
        if known is None:
            raise InputError(
                f"The class {name} has {points} keypoints, and its skeleton is neither COCO's nor "
                "CrowdPose's. Give one OKS sigma for each with --sigmas, or as `sigmas` in its "
                "category. COCO's run from 0.025 (eyes) to 0.107 (hips)."
            )
        return known
    try:
        sigmas = np.array(stated, np.float64)
    except (TypeError, ValueError):
        sigmas = np.array(np.nan)
    if sigmas.ndim != 1 or not (np.isfinite(sigmas) & (sigmas > 0)).all():
        raise InputError(f"The sigmas of the class {name} must be a list of numbers above 0.")
    if len(sigmas) != points:
        raise InputError(
            f"There are {len(sigmas)} sigmas, but the class {name} has {points} keypoints."
        )
    return sigmas


def _known_sigmas(point_names: Any, points: int) -> Floats | None:
    """Points that have no names, or only numbers, are known by their count."""
    names = list(map(_plain, point_names)) if isinstance(point_names, list | tuple) else []
    for skeleton in (COCO_SKELETON, CROWDPOSE_SKELETON):
        order = names if any(names) else list(skeleton)
        if len(skeleton) == points and sorted(order) == sorted(skeleton):
            return _sigmas(skeleton, order)
    return None


def _plain(name: object) -> str:
    """Left_Eye, "left eye" and l_eye are one point."""
    words = "".join(letter if letter.isalpha() else " " for letter in str(name).lower()).split()
    sides = {"l": "left", "r": "right", "left": "left", "right": "right"}
    side = "".join(sides[word] for word in words if word in sides)
    return side + "".join(word for word in words if word not in sides and word != "top")
