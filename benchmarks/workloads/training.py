"""From arrays in memory to the summary: at once, or batch by batch as in a training loop."""

from dataclasses import replace
from importlib.util import find_spec

from benchmarks.data import shapes
from benchmarks.data.coco_arrays import CocoArrays
from benchmarks.workload import Workload

COCO = CocoArrays(replace(shapes.COCO, outlines=False))

DEFAULT_WORKLOADS = {
    "arrays": Workload(COCO, interface="arrays"),
    "streaming": Workload(COCO, interface="streaming", tools=("detscore", "hotcoco")),
}

# vernier takes many seconds a round here.
EXTRA_WORKLOADS = {
    "streaming-vernier": Workload(COCO, interface="streaming", tools=("detscore", "vernier")),
}

# It needs torch, so `make bench-frameworks` runs it. Its figures are float32.
if find_spec("torchmetrics"):
    DEFAULT_WORKLOADS["torchmetrics"] = Workload(
        COCO, interface="torchmetrics", tools=("detscore", "torchmetrics"), tolerance=1e-7
    )
