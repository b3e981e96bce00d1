"""From two COCO JSON files to `stats`, through pycocotools' interface."""

from dataclasses import replace

from benchmarks.data import shapes
from benchmarks.data.coco_files import CocoFiles
from benchmarks.workload import Workload

# vernier is absent: its COCOeval takes data sets that pycocotools has loaded, which alone takes
# longer than any of these.
BOXES = Workload(
    CocoFiles(shapes.COCO),
    interface="drop_in",
    tools=("detscore", "ultrafast-pycocotools", "hotcoco"),
)

DEFAULT_WORKLOADS = {
    "drop-in": BOXES,
    "drop-in-masks": replace(BOXES, data=CocoFiles(shapes.MASKS), task="segm"),
}
EXTRA_WORKLOADS = {
    "drop-in-masks-with-boxes": replace(
        BOXES, data=CocoFiles(replace(shapes.MASKS, boxes_beside_masks=True)), task="segm"
    ),
    "drop-in-poses": replace(BOXES, data=CocoFiles(shapes.POSES), task="keypoints", max_dets=20),
}
