"""Real data.

Public sets in `../shared/data`, where that folder exists. All are small.
"""

from dataclasses import replace
from pathlib import Path

from benchmarks.workload import ALL_TOOLS, NO_SLOWER, OURS, Workload
from benchmarks.workloads.coco_json import BY_SIZE

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def _coco(name: str, about: str, predictions: str = "pred.json", **others: object) -> Workload:
    paths = DATA / name / "gt.json", DATA / name / predictions
    return replace(Workload(paths, about, target=NO_SLOWER), **others)


def _all_but(absent: str) -> tuple[str, ...]:
    return tuple(tool for tool in ALL_TOOLS if tool != absent)


REAL = {
    "real-voc2007": _coco("coco-bbox-voc2007", "4,952 images, 16k boxes from a YOLO"),
    "real-coco-boxes": _coco(
        "coco-val2014-fake100", "100 images, COCO's 734 sample boxes", "pred_bbox.json"
    ),
    "real-coco-masks": _coco(
        "coco-val2014-fake100", "The same, with masks", "pred_segm.json", task="segm"
    ),
    "real-elevator": _coco(
        "coco-segm-elevator",
        "22 images, 838 masks from Detectron2",
        task="segm",
        incomparable=BY_SIZE,
        tools=_all_but("hotcoco"),  # It refuses the nulls in these labels.
    ),
    "real-openpose": _coco(
        "coco-keypoints-openpose",
        "250 images, 524 poses from OpenPose",
        task="keypoints",
        max_dets=20,
        tools=_all_but("vernier"),  # It needs a box for each.
    ),
    "real-dota": Workload(
        (DATA / "dota-val4", DATA / "dota-val4" / "pred_example"),
        "4 images, 470 oriented boxes",
        task="obb",
        protocol="dota",
        interface="folders",
        tools=(OURS, "dotadevkit"),
        target=NO_SLOWER,
        figures=("mAP50",),
        tolerance=1e-3,  # dotadevkit ranks tied scores in no defined order.
    ),
}

DEFAULT_WORKLOADS = REAL if DATA.is_dir() else {}
