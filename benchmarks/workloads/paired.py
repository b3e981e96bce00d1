"""From two scored models to their differences, with intervals from paired resamples."""

from benchmarks.data import shapes
from benchmarks.data.two_models import TwoModels
from benchmarks.workload import Workload

DEFAULT_WORKLOADS = {
    "paired-resamples": Workload(
        TwoModels(shapes.COCO), interface="paired", tools=("detscore", "hotcoco")
    ),
}
