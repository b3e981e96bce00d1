"""From the state that scoring leaves each tool in, to its error types or its confusion matrix."""

from dataclasses import replace

from benchmarks.data import shapes
from benchmarks.data.coco_files import CocoFiles
from benchmarks.workload import Workload

# Each tool has its own way with the predictions on a crowd, so there are none.
DATA = CocoFiles(replace(shapes.COCO, name="coco-no-crowds", crowd_share=0.0))

DEFAULT_WORKLOADS = {
    "error-types": Workload(
        DATA,
        interface="error_types",
        tools=("detscore", "hotcoco"),
        figures=("mAP50", "cls", "loc", "both", "dupe", "bkg", "miss"),
        tolerance=1e-6,  # The gain of cls differs in the seventh place.
    ),
    # vernier's gains are of mAP50-95, so only the figure that they start from can be compared.
    "error-types-vernier": Workload(
        DATA, interface="error_types", tools=("detscore", "vernier"), figures=("mAP50-95",)
    ),
    # The peers match class-blind from the start, so only the margins of the matrices agree.
    "confusion": Workload(
        DATA,
        interface="confusion",
        tools=("detscore", "hotcoco", "vernier"),
        figures=("objects", "predictions"),
    ),
}
