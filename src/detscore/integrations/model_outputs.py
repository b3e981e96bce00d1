"""Recognises by its shape what a model returns for one image, and makes a dict of arrays of it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from detscore.formats.memory.arrays import as_array
from detscore.tables.errors import InputError

BOX_SIDES = ("xmin", "ymin", "xmax", "ymax")
NOTHING: dict[str, Any] = {"boxes": (), "labels": (), "scores": ()}


class Output(NamedTuple):
    arrays: Mapping[str, Any]
    """As `Evaluator.update` takes them, with boxes as xyxy."""
    names: Mapping[int, str] | None = None
    """Of the numbers in `labels`, where the output itself tells."""


def understood(given: Any) -> Output:
    if isinstance(given, Mapping):
        return Output(given)
    if isinstance(given, list | tuple) and all(isinstance(each, Mapping) for each in given):
        return _of_pipeline(given)
    if hasattr(given, "boxes") and hasattr(given, "names"):
        return _of_ultralytics(given)
    if hasattr(given, "xyxy") and hasattr(given, "class_id"):
        return _of_supervision(given)
    raise InputError(
        f"The model returned a {type(given).__name__} for an image. Return a dict of boxes, labels "
        "and scores, or what Ultralytics, supervision or a Hugging Face pipeline gives."
    )


def _of_pipeline(found: Any) -> Output:
    """A dict for each object."""
    if not found:
        return Output(NOTHING)
    try:
        arrays = {f"{name}s": [each[name] for each in found] for name in ("label", "score")}
        if "mask" in found[0]:
            arrays["masks"] = [np.asarray(each["mask"]) for each in found]
        if "box" in found[0] or "mask" not in found[0]:
            arrays["boxes"] = [[each["box"][side] for side in BOX_SIDES] for each in found]
    except (KeyError, TypeError):
        raise InputError(
            "The model returned a list of dicts for an image. Each needs a label, a score, and a "
            f"mask or a box with {', '.join(BOX_SIDES)}."
        ) from None
    return Output(arrays)


def _of_ultralytics(results: Any) -> Output:
    oriented = getattr(results, "obb", None)
    found = results.boxes if oriented is None else oriented
    if found is None:
        raise InputError("The model returned no boxes. Is it a classifier?")
    arrays = {"boxes": found.xyxy, "labels": found.cls, "scores": found.conf}
    if oriented is not None:
        arrays["corners"] = oriented.xyxyxyxy
    if (masks := getattr(results, "masks", None)) is not None:
        arrays["masks"] = _without_letterbox(masks.data, *results.orig_shape)
    if (poses := getattr(results, "keypoints", None)) is not None and len(found.conf):
        arrays["keypoints"] = poses.data
    return Output(arrays, results.names)


def _without_letterbox(masks: Any, height: int, width: int) -> Any:
    """Without `retina_masks`, masks cover the network's input, with the image in its middle."""
    _, rows, columns = masks.shape
    if (rows, columns) == (height, width):
        return masks
    scale = min(rows / height, columns / width)

    def nearest(side: int, padded: int) -> Any:
        return ((np.arange(side) + 0.5 - side / 2) * scale + padded / 2).astype(np.intp)

    return as_array(masks > 0.5).take(nearest(height, rows), 1).take(nearest(width, columns), 2)


def _of_supervision(found: Any) -> Output:
    if not len(found.xyxy):
        return Output(NOTHING)
    data = getattr(found, "data", {})
    ids, names = found.class_id, data.get("class_name")
    given = {
        "boxes": found.xyxy,
        "labels": names if ids is None else ids,
        "scores": found.confidence,
        "masks": getattr(found, "mask", None),
        "corners": data.get("xyxyxyxy"),
    }
    arrays = {name: value for name, value in given.items() if value is not None}
    if ids is None or names is None:
        return Output(arrays)
    return Output(arrays, dict(zip(as_array(ids).tolist(), map(str, names), strict=True)))
