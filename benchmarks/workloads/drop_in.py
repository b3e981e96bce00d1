"""The drop-in.

Every tool runs the same pycocotools code, from two paths or from dicts in memory to `stats`. The
fast peers cannot run the code that scores batch by batch, so there the peer is pycocotools.
"""

from dataclasses import replace

from benchmarks.data import shapes
from benchmarks.data.coco_files import CocoFiles
from benchmarks.workload import FAST, NO_SLOWER, OURS, Workload
from benchmarks.workloads.coco_json import DEFAULT_WORKLOADS as LARGE
from benchmarks.workloads.small import FIRST_CALLS

# vernier is absent: its COCOeval takes data sets that pycocotools has loaded, which alone takes
# longer than any of these.
TOOLS = (OURS, "ultrafast-pycocotools", "hotcoco")
DICTS = "`COCO().dataset = ...`, `createIndex()` and `loadRes(list)`"


def _drop_in(name: str, **changes: object) -> Workload:
    workload, target = (LARGE[name], FAST) if name in LARGE else (FIRST_CALLS[name], NO_SLOWER)
    same = {"interface": "drop_in", "tools": TOOLS, "target": target, "incomparable": ()}
    return replace(workload, **{**same, "about": f"`{name}`", **changes})


def _in_batches(caller: str, about: str) -> Workload:
    data = CocoFiles(replace(shapes.SMALL, name="batches", predictions_per_image=100))
    return _drop_in("coco", data=data, about=about, variant=caller, tools=(OURS, "pycocotools"))


DEFAULT_WORKLOADS = {
    "drop-in": _drop_in("coco"),
    **{
        f"drop-in-{name}": _drop_in(name)
        for name in ("masks", "masks-with-boxes", "poses", *FIRST_CALLS)
    },
    "drop-in-dicts": _drop_in("coco", about=f"`coco`, by {DICTS}", variant="dicts"),
    **{
        f"drop-in-dicts-{name}": _drop_in(name, variant="dicts")
        for name in ("masks", "poses", "small")
    },
    "drop-in-torchvision": _in_batches("torchvision", "200 images, 20k boxes, in batches of 16"),
    "drop-in-detr": _in_batches("detr", "The same, by `computeIoU` and `evaluateImg`"),
}
