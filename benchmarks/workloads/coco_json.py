"""From two COCO JSON files to the summary."""

from dataclasses import replace

from benchmarks.data import shapes
from benchmarks.data.coco_files import CocoFiles
from benchmarks.workload import Workload

DEFAULT_WORKLOADS = {
    "coco": Workload(CocoFiles(shapes.COCO)),
    "coco-17-digit": Workload(CocoFiles(shapes.COCO, float32_digits=True)),
    "dense": Workload(CocoFiles(shapes.DENSE), max_dets=300),
    "objects365": Workload(CocoFiles(shapes.OBJECTS365)),
    "masks": Workload(CocoFiles(shapes.MASKS), task="segm"),
    # ultrafast-pycocotools is several times faster when each mask comes with a box. But it and
    # hotcoco then size the mask by that box, where detscore counts pixels.
    "masks-with-boxes": Workload(
        CocoFiles(replace(shapes.MASKS, boxes_beside_masks=True)),
        task="segm",
        incomparable=("mAP50-95_small", "mAP50-95_medium", "mAP50-95_large"),
    ),
    "poses": Workload(CocoFiles(shapes.POSES), task="keypoints", max_dets=20),
    # hotcoco has no boundary AP. ultrafast-pycocotools takes about 100 times as long as vernier,
    # and rounds the 12.5-pixel band of a 500 x 375 image up, where Python's `round` goes down.
    "boundary": Workload(CocoFiles(shapes.MASKS), task="boundary", tools=("detscore", "vernier")),
    "lvis": Workload(CocoFiles(shapes.LVIS), protocol="lvis", max_dets=300),
    "small": Workload(CocoFiles(shapes.SMALL)),
}

# These show whether a speed holds beyond the usual input.
EXTRA_WORKLOADS = {
    "coco-indented": Workload(CocoFiles(shapes.COCO, indent=2)),
    "coco-key-order": Workload(CocoFiles(shapes.COCO, sorted_keys=True)),
    "coco-string-ids": Workload(
        CocoFiles(shapes.COCO, string_image_ids=True),
        tools=("detscore", "pycocotools"),  # Slow, but none of its ports takes string ids.
    ),
    "coco-shuffled": Workload(CocoFiles(shapes.COCO, shuffled=True)),
    "coco-300": Workload(CocoFiles(replace(shapes.COCO, predictions_per_image=300))),
    "coco-one-class": Workload(CocoFiles(replace(shapes.COCO, dominant_class_share=0.9))),
    "coco-tied": Workload(CocoFiles(replace(shapes.COCO, tied_scores=True))),
    "masks-4k": Workload(CocoFiles(shapes.MASKS_4K), task="segm"),
}
