"""The benchmarks by name."""

from dataclasses import replace
from math import inf
from types import MappingProxyType

from detscore.protocols.protocol import ClassGroup, ImageGroup, Protocol, SizeRange
from detscore.protocols.ultralytics import ULTRALYTICS, YOLOV5, ultralytics_release
from detscore.tables.detections import GroundTruth
from detscore.tables.errors import InputError, quoted
from detscore.tables.tasks import Task

COCO = Protocol(
    name="coco",
    max_dets=100,
    lifts_cap=True,
    precision_epsilon=2.0**-52,
    largest_area=1e10,
    size_ranges=(
        SizeRange("small", 0, 32**2),
        SizeRange("medium", 32**2, 96**2),
        SizeRange("large", 96**2, 1e10),
    ),
    recall_caps=(1, 10),
)
COCO_POSES = replace(
    COCO, max_dets=20, size_ranges=COCO.size_ranges[1:], recall_caps=(), recall_by_iou=True
)
LVIS = replace(
    COCO,
    name="lvis",
    crowds="count",
    honours_ignore=True,
    federated=True,
    drops_empty=True,
    max_dets=300,
    cap_scope="image",
    lifts_cap=False,
    recall_caps=(),
    class_groups=(
        ClassGroup("rare", "frequency", "r"),
        ClassGroup("common", "frequency", "c"),
        ClassGroup("frequent", "frequency", "f"),
    ),
)
CROWDPOSE = replace(
    COCO_POSES,
    name="crowdpose",
    pose_area="box",
    drops_empty=True,
    lifts_cap=False,
    size_ranges=(),
    image_groups=(
        ImageGroup("easy", "crowdIndex", -inf, 0.2),
        ImageGroup("medium", "crowdIndex", 0.2, 0.8),
        ImageGroup("hard", "crowdIndex", 0.8, inf),
    ),
)
VOC = Protocol(
    name="voc",
    iou_thresholds=(0.5,),
    extra_pixel=True,
    matching="best-any",
    equal_overlaps="first",
    difficult="compete",
    interpolation="all-point",
)
VOC07 = replace(VOC, name="voc07", interpolation="11-point")
# Its upright boxes are scored by a Python port of VOC's code, so they keep the extra pixel.
DOTA = replace(VOC07, name="dota", strict=True)
OPEN_IMAGES = replace(
    VOC,
    name="openimages",
    extra_pixel=False,
    crowds="group",
    federated=True,
    drops_flat=True,
    score_floor=-10.0,
    max_dets=10_000,
)

PROTOCOLS = MappingProxyType(
    {
        each.name: each
        for each in (COCO, LVIS, CROWDPOSE, VOC07, VOC, DOTA, OPEN_IMAGES, ULTRALYTICS, YOLOV5)
    }
)
PROTOCOL_NAMES = (*PROTOCOLS, "ultralytics@VERSION")


def named_protocol(name: str, task: Task) -> Protocol:
    family, at, version = name.lower().partition("@")
    if at and family == ULTRALYTICS.name:
        return ultralytics_release(version)
    protocol = PROTOCOLS.get(name.lower())
    if protocol is None:
        hint = " YOLOv8 and later use ultralytics." if family.startswith("yolo") else ""
        raise InputError(
            f"There is no protocol {quoted(name)}. Choose from {', '.join(PROTOCOL_NAMES)}.{hint}"
        )
    return COCO_POSES if protocol is COCO and task == "keypoints" else protocol


def default_protocol(truth: GroundTruth, task: Task) -> Protocol:
    """COCO's, unless the labels carry the fields of a benchmark that has its own rule."""
    if task == "keypoints":
        return CROWDPOSE if "crowdIndex" in truth.images.attributes else COCO_POSES
    return LVIS if truth.verified is not None and truth.incomplete is not None else COCO
