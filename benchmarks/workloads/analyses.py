"""Analyses.

On `coco`, from the state that scoring leaves each tool in. hotcoco's confusion matrix needs no
scoring first, so it is the quicker way to a matrix alone.
"""

from dataclasses import replace

from benchmarks.data import shapes
from benchmarks.data.coco_files import CocoFiles
from benchmarks.data.two_models import TwoModels
from benchmarks.workload import ALONE, FAST, OURS, Workload

# Each tool has its own way with the predictions on a crowd.
NO_CROWDS = CocoFiles(replace(shapes.COCO, name="coco-no-crowds", crowd_share=0.0))
ERROR_TYPES = Workload(
    NO_CROWDS,
    "The six error types and their gains",
    interface="error_types",
    tools=(OURS, "hotcoco"),
    target=FAST,
    figures=("mAP50", "cls", "loc", "both", "dupe", "bkg", "miss"),
    tolerance=1e-6,  # The gain of cls differs in the seventh place.
)

DEFAULT_WORKLOADS = {
    "error-types": ERROR_TYPES,
    # The peers match class-blind from the start, so only the margins of the matrices agree.
    "confusion": Workload(
        NO_CROWDS,
        "The confusion matrix of all predictions",
        interface="confusion",
        tools=(OURS, "hotcoco", "vernier"),
        target=FAST,
        figures=("objects", "predictions"),
    ),
    "paired-resamples": Workload(
        TwoModels(shapes.COCO),
        "Two models, 100 paired resamples",
        interface="paired",
        tools=(OURS, "hotcoco"),
        target=FAST,
    ),
    "report": Workload(
        CocoFiles(shapes.COCO), "The HTML report, from two paths", interface="report", tools=ALONE
    ),
}

# vernier's gains are of mAP50-95, so only the figure that they start from can be compared.
EXTRA_WORKLOADS = {
    "error-types-vernier": replace(ERROR_TYPES, tools=(OURS, "vernier"), figures=("mAP50-95",)),
}
