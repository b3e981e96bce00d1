"""From arrays in memory.

`arrays` go to `evaluate` at once, and `streaming` to an `Evaluator` in batches of 16 images. Each
tool gets the layout that it reads fastest. Memory includes the inputs that the caller holds.
"""

from dataclasses import replace
from importlib.util import find_spec

from benchmarks.data import shapes
from benchmarks.data.coco_arrays import CocoArrays
from benchmarks.workload import FAST, NO_SLOWER, OURS, Workload
from benchmarks.workloads.coco_json import BOXED_MASKS, BY_SIZE

BOXES = Workload(
    CocoArrays(replace(shapes.COCO, outlines=False)), "`coco`", interface="arrays", target=FAST
)
MASKS = replace(
    BOXES,
    data=CocoArrays(BOXED_MASKS),
    about="`masks-with-boxes`, as run lengths",
    task="segm",
    incomparable=BY_SIZE,
)
POSES = replace(
    BOXES, data=CocoArrays(shapes.POSES), about="`poses`", task="keypoints", max_dets=20
)


def _small(workload: Workload, shape: shapes.Shape) -> Workload:
    return replace(workload, data=CocoArrays(shape), about=f"`{shape.name}`", target=NO_SLOWER)


ARRAYS = {
    "": BOXES,
    "-masks": MASKS,
    "-poses": POSES,
    "-small": _small(BOXES, replace(shapes.SMALL, outlines=False)),
    "-small-masks": _small(MASKS, replace(shapes.SMALL_MASKS, boxes_beside_masks=True)),
    "-small-poses": _small(POSES, shapes.SMALL_POSES),
}

DEFAULT_WORKLOADS = {
    **{f"arrays{suffix}": workload for suffix, workload in ARRAYS.items()},
    **{
        f"streaming{suffix}": replace(workload, interface="streaming", tools=(OURS, "hotcoco"))
        for suffix, workload in ARRAYS.items()
    },
    "streaming-single": replace(
        BOXES,
        about="`coco`, one image at a time",
        interface="streaming",
        variant="single",
        tools=(OURS, "hotcoco"),
    ),
    "streaming-bitmaps": replace(
        MASKS,
        data=CocoArrays(replace(BOXED_MASKS, name="bitmaps", images=32, objects=240)),
        about="32 images, 1,600 masks as (N, H, W) arrays",
        interface="streaming",
        variant="bitmaps",
        tools=(OURS, "hotcoco"),
    ),
}

# vernier takes many seconds a round here.
EXTRA_WORKLOADS = {
    "streaming-vernier": replace(BOXES, interface="streaming", tools=(OURS, "vernier")),
}

# It needs torch, so `make bench-frameworks` runs it. Its figures are float32.
if find_spec("torchmetrics"):
    DEFAULT_WORKLOADS["torchmetrics"] = replace(
        BOXES,
        about="`coco`, by `MeanAveragePrecision`",
        interface="torchmetrics",
        tools=(OURS, "torchmetrics"),
        tolerance=1e-7,
    )
