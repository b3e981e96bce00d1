"""One quotable line with all that can move a score."""

from dataclasses import fields
from typing import Any

import numpy as np

from detscore.protocols.benchmarks import COCO, named_protocol
from detscore.protocols.protocol import Protocol
from detscore.protocols.skeletons import SIGMA_FIELDS
from detscore.scoring.selection import Selection
from detscore.tables.detections import GroundTruth
from detscore.tables.errors import InputError
from detscore.tables.fingerprint import short_hash, text_hashes, truth_hash
from detscore.tables.tasks import Task
from detscore.version import __version__


def signature_fields(
    truth: GroundTruth, task: Task, protocol: Protocol, selection: Selection
) -> dict[str, str]:
    """`truth` is the whole of it. The protocol is its name and whatever departs from that."""
    try:
        base = named_protocol(protocol.name, task)
    except InputError:
        base = COCO
    parts = {
        "task": task,
        "protocol": protocol.name,
        "iou": _spelled_thresholds(protocol.iou_thresholds),
        "cap": str(protocol.max_dets or "none"),
    }
    for field in fields(protocol):
        value = getattr(protocol, field.name)
        is_shown = field.name in ("name", "iou_thresholds", "max_dets", "lifts_cap")
        if not is_shown and value != getattr(base, field.name):
            parts[field.name] = _spelled(value)
    if selection.images is not None:
        keys = text_hashes(truth.images.keys)[selection.images]
        parts["images"] = f"{len(keys)}#{short_hash(keys)}"
    if selection.classes is not None:
        names = text_hashes(truth.classes.names[label] for label in selection.classes)
        parts["classes"] = f"{len(names)}#{short_hash(names)}"
    if selection.class_agnostic:
        parts["class_agnostic"] = "yes"
    if selection.min_score is not None:
        parts["min_score"] = repr(selection.min_score)
    parts["truth"] = truth_hash(truth, _facts(truth, task, protocol))
    return {**parts, "detscore": __version__}


def _facts(truth: GroundTruth, task: Task, protocol: Protocol) -> list[object]:
    """What the labels say of images and classes, where the protocol reads it."""
    class_fields = {group.attribute for group in protocol.class_groups}
    if task == "keypoints":
        skeleton = "kpt_shape" if protocol.unknown_skeletons == "uniform" else "keypoints"
        class_fields.update((skeleton, *SIGMA_FIELDS))
    facts: list[tuple[object, object]] = []
    for name in class_fields:
        facts += zip(truth.classes.names, truth.classes.attribute(name), strict=True)
    for name in {group.attribute for group in protocol.image_groups}:
        facts += zip(truth.images.keys, truth.images.attributes.get(name, ()), strict=False)
    return [fact for fact in facts if fact[1] is not None]


def _spelled_thresholds(thresholds: tuple[float, ...]) -> str:
    if len(thresholds) > 3:
        first, last = thresholds[0], thresholds[-1]
        if thresholds == tuple(np.linspace(first, last, len(thresholds)).tolist()):
            return f"{first!r}:{last!r}:{(last - first) / (len(thresholds) - 1):.12g}"
    return ",".join(map(repr, thresholds))


def _spelled(value: Any) -> str:
    if isinstance(value, tuple):
        separator = "/" if hasattr(value, "_fields") else ","
        return separator.join(map(_spelled, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.15g}" if isinstance(value, float) else str(value).replace(" ", "-")
