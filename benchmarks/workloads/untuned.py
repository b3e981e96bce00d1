"""Unusual inputs.

These show whether the speed holds beyond the usual file. All but the last are `coco`, changed.
"""

from dataclasses import replace

from benchmarks.data.coco_files import CocoFiles
from benchmarks.data.shapes import COCO, MASKS_4K
from benchmarks.data.variants import QueryFiles
from benchmarks.workload import ALONE, Workload

DEFAULT_WORKLOADS = {
    "coco-indented": Workload(CocoFiles(COCO, indent=2), "Indented JSON"),
    "coco-key-order": Workload(CocoFiles(COCO, sorted_keys=True), "Keys in another order"),
    "coco-string-ids": Workload(
        CocoFiles(COCO, string_image_ids=True), "String ids, which the peers refuse", tools=ALONE
    ),
    "coco-shuffled": Workload(CocoFiles(COCO, shuffled=True), "Shuffled records"),
    "coco-300": Workload(QueryFiles(COCO), "300 an image from a DETR-like model, 17 digits"),
    "coco-one-class": Workload(
        CocoFiles(replace(COCO, dominant_class_share=0.9)), "One class holds 90% of the boxes"
    ),
    "coco-tied": Workload(CocoFiles(replace(COCO, tied_scores=True)), "All scores are equal"),
    "masks-4k": Workload(CocoFiles(MASKS_4K), "400 images in 4K, 20k masks", task="segm"),
}
