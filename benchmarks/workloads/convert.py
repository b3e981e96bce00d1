"""Converting and exporting.

From COCO JSON to each format that `convert` writes. hotcoco writes only boxes as YOLO and VOC, with
six decimals or as whole pixels. detscore is given `task="bbox"` there, and writes every digit.
"""

from dataclasses import replace

from benchmarks.workload import ALONE, NO_SLOWER, OURS, Workload
from benchmarks.workloads.coco_json import DEFAULT_WORKLOADS as LARGE

TARGETS = ("json", "yolo", "voc", "csv", "parquet")


def _conversion(shape: str, side: str, target: str, **changes: object) -> Workload:
    job = {"interface": "convert", "variant": f"{side} {target}", "figures": ("files",)}
    return replace(LARGE[shape], **{**job, "tools": ALONE, "target": NO_SLOWER, **changes})


DEFAULT_WORKLOADS = {
    "labels-to-json": _conversion("coco", "labels", "json", task="segm", tools=(OURS, "hotcoco")),
    "labels-to-yolo": _conversion("coco", "labels", "yolo", tools=(OURS, "hotcoco")),
    "labels-to-voc": _conversion("coco", "labels", "voc", tools=(OURS, "hotcoco")),
    **{f"boxes-to-{target}": _conversion("coco", "predictions", target) for target in TARGETS},
    "export-matches": _conversion("coco", "matches", "csv", about="Scoring included"),
}

EXTRA_WORKLOADS = {
    f"{shape}-to-{target}": _conversion(shape, "predictions", target)
    for shape in ("masks", "poses")
    for target in ("json", "csv", "parquet")
}
