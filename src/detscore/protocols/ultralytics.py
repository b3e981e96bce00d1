"""The rule of Ultralytics' validator, which has changed between releases."""

import re
from dataclasses import replace
from typing import Any

from detscore.protocols.protocol import Protocol
from detscore.tables.errors import InputError, quoted

YOLOV5 = Protocol(
    name="yolov5",
    arithmetic="float32",
    oriented_overlap="probiou",
    pose_area="box",
    blank_poses="miss",
    unknown_skeletons="uniform",
    matching="best-any",
    equal_overlaps="first",
    crowds="drop",
    repeated_labels="drop",
    max_dets=300,
    cap_scope="image",
    interpolation="trapezoid-slope",
    operating_point="class-mean",
    fitness=(("mAP50", 0.1), ("mAP50-95", 0.9)),
)

# Each with the first release that is known to have it.
CHANGES: dict[tuple[int, ...], dict[str, Any]] = {
    (8, 3, 200): {"fitness": (("mAP50-95", 1.0),)},
    (8, 4, 37): {"interpolation": "trapezoid-drop"},
    (8, 4, 176): {"matching": "best-free"},
    (8, 4, 190): {"lifts_cap": True, "lifted_cap": "most objects"},
}
NEWEST = "8.4.190"


def ultralytics_release(version: str) -> Protocol:
    """
    >>> ultralytics_release("8.4.175").matching, ultralytics_release("8.4.176").matching
    ('best-any', 'best-free')
    """
    parts = re.fullmatch(r"v?(\d{1,4})\.(\d{1,4})\.(\d{1,4})", version)
    release = tuple(map(int, parts.groups())) if parts else ()
    if release < (8,):
        raise InputError(
            f"ultralytics@ takes a whole release number from 8.0.0 on, such as {NEWEST}, not "
            f"{quoted(version)}. `pip show ultralytics` gives yours."
        )
    protocol = replace(YOLOV5, name=f"ultralytics@{'.'.join(map(str, release))}")
    for since, changes in CHANGES.items():
        if release >= since:
            protocol = replace(protocol, **changes)
    return protocol


ULTRALYTICS = replace(ultralytics_release(NEWEST), name="ultralytics")
