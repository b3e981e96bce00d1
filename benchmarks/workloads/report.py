"""The HTML report of the coco shape."""

from benchmarks.data import shapes
from benchmarks.data.coco_files import CocoFiles
from benchmarks.workload import Workload

DEFAULT_WORKLOADS = {
    "report": Workload(CocoFiles(shapes.COCO), interface="report", tools=("detscore",))
}
