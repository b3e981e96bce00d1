"""From two COCO JSON files to the summary."""

from dataclasses import replace

from benchmarks.data import shapes
from benchmarks.data.coco_files import CocoFiles
from benchmarks.workload import OURS, Workload

# Given a box beside a mask, the peers size the mask by that box, where detscore counts pixels.
BY_SIZE = ("mAP50-95_small", "mAP50-95_medium", "mAP50-95_large")
BOXED_MASKS = replace(shapes.MASKS, boxes_beside_masks=True)

DEFAULT_WORKLOADS = {
    "coco": Workload(CocoFiles(shapes.COCO), "5,000 images, 80 classes, 500k boxes"),
    "coco-17-digit": Workload(
        CocoFiles(shapes.COCO, float32_digits=True), "The same, with 17-digit floats"
    ),
    "dense": Workload(
        CocoFiles(shapes.DENSE), "1,500 images of 147 objects and 300 boxes", max_dets=300
    ),
    "objects365": Workload(CocoFiles(shapes.OBJECTS365), "40,000 images, 365 classes, 2.4M boxes"),
    "lvis": Workload(
        CocoFiles(shapes.LVIS), "1,200 classes, 1.5M boxes", protocol="lvis", max_dets=300
    ),
    "masks": Workload(CocoFiles(shapes.MASKS), "2,500 images, 125k masks", task="segm"),
    # ultrafast-pycocotools is several times faster when each mask comes with a box.
    "masks-with-boxes": Workload(
        CocoFiles(BOXED_MASKS), "The same, each with a box", task="segm", incomparable=BY_SIZE
    ),
    # hotcoco has no boundary AP. ultrafast-pycocotools takes about 100 times as long as vernier,
    # and rounds the 12.5-pixel band of a 500 x 375 image up, where Python's `round` goes down.
    "boundary": Workload(
        CocoFiles(shapes.MASKS), "`masks`, by boundary AP", task="boundary", tools=(OURS, "vernier")
    ),
    "poses": Workload(
        CocoFiles(shapes.POSES), "5,000 images, 100k poses", task="keypoints", max_dets=20
    ),
}
