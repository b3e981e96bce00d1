"""The rules in which protocols differ, in the order in which `explain` changes them."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from detscore.protocols.protocol import Protocol
from detscore.tables.tasks import Task

INTERPOLATION_WORDS = {
    "101-point": "101 points",
    "11-point": "11 points",
    "all-point": "all points",
    "trapezoid-drop": "trapezoids, tail drops",
    "trapezoid-slope": "trapezoids, tail slopes",
}
CROWD_WORDS = {
    "absorb": "absorb predictions",
    "count": "count as objects",
    "drop": "left out",
    "group": "one object each",
}
DIFFICULT_WORDS = {
    "absorb-one": "absorb one prediction",
    "compete": "absorb all nearest",
    "count": "count as objects",
}


class Cause(NamedTuple):
    name: str
    fields: tuple[str, ...]
    rule: Callable[[Protocol, Task], str]
    """A few words for what a protocol does in this respect."""


def _words(*conditional: tuple[object, str], otherwise: str = "") -> str:
    return ", ".join(text for holds, text in conditional if holds) or otherwise


def _matching(protocol: Protocol, _: Task) -> str:
    return _words(
        (True, protocol.matching),
        (True, f"{protocol.equal_overlaps} of ties"),
        (protocol.strict, "strict"),
    )


def _overlap(protocol: Protocol, task: Task) -> str:
    measure = "IoU"
    if task == "keypoints":
        measure = f"OKS by {protocol.pose_area} area"
    elif task == "obb":
        measure = "ProbIoU" if protocol.oriented_overlap == "probiou" else "polygon IoU"
    return _words(
        (True, measure),
        (task == "bbox" and protocol.extra_pixel, "+1 pixel"),
        (protocol.arithmetic == "float32", "float32"),
    )


def _cap(protocol: Protocol, _: Task) -> str:
    return f"{protocol.max_dets:,} per {protocol.cap_scope}" if protocol.max_dets else "none"


def _ignored(protocol: Protocol, task: Task) -> str:
    return _words(
        (protocol.honours_ignore, "those marked ignore"),
        (task == "keypoints" and protocol.blank_poses != "miss", "poses without points"),
        otherwise="none",
    )


def _discarded(protocol: Protocol, _: Task) -> str:
    return _words(
        (protocol.drops_empty, "empty shapes"),
        (protocol.drops_flat, "flat boxes"),
        (protocol.score_floor > -inf, f"scores up to {protocol.score_floor:g}"),
        otherwise="none",
    )


CAUSES = (
    Cause(
        "interpolation",
        ("interpolation", "precision_epsilon"),
        lambda protocol, _: INTERPOLATION_WORDS[protocol.interpolation],
    ),
    Cause("matching", ("matching", "equal_overlaps", "strict"), _matching),
    Cause(
        "overlap",
        (
            *("extra_pixel", "arithmetic", "oriented_overlap", "iou_thresholds"),
            *("sigmas", "unknown_skeletons", "pose_area"),
        ),
        _overlap,
    ),
    Cause("cap", ("max_dets", "cap_scope"), _cap),
    Cause("crowds", ("crowds",), lambda protocol, _: CROWD_WORDS[protocol.crowds]),
    Cause(
        "repeated labels",
        ("repeated_labels",),
        lambda protocol, _: "kept" if protocol.repeated_labels == "keep" else "left out",
    ),
    Cause(
        "difficult objects", ("difficult",), lambda protocol, _: DIFFICULT_WORDS[protocol.difficult]
    ),
    Cause("ignored labels", ("honours_ignore", "blank_poses", "largest_area"), _ignored),
    Cause(
        "unverified classes",
        ("federated",),
        lambda protocol, _: "excused" if protocol.federated else "false positives",
    ),
    Cause("discarded rows", ("drops_empty", "drops_flat", "score_floor"), _discarded),
)
