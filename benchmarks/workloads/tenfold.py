"""Ten times the coco shape.

To see how time and memory grow. Run it beside `coco`.
"""

from dataclasses import replace

from benchmarks.data.coco_files import CocoFiles
from benchmarks.data.shapes import COCO
from benchmarks.workload import Workload

TENFOLD = replace(COCO, name="coco-x10", images=10 * COCO.images, objects=10 * COCO.objects)

DEFAULT_WORKLOADS: dict[str, Workload] = {}
EXTRA_WORKLOADS = {"coco-x10": Workload(CocoFiles(TENFOLD))}
