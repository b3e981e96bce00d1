"""Unchanged pycocotools code, run by detscore: `python drop_in.py TRUTH.json RESULTS.json`."""

import sys

import detscore.compat

detscore.compat.install()  # Before anything imports pycocotools.

from pycocotools.coco import COCO  # noqa: E402
from pycocotools.cocoeval import COCOeval  # noqa: E402

if len(sys.argv) == 3:
    truth = COCO(sys.argv[1])
    results = truth.loadRes(sys.argv[2])
else:
    # Without files: one cat, and a box that covers four fifths of it.
    truth = COCO()
    cat = {"image_id": 1, "category_id": 1}
    truth.dataset = {
        "images": [{"id": 1}],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [{**cat, "id": 1, "bbox": [0, 0, 50, 50], "area": 2500, "iscrowd": 0}],
    }
    truth.createIndex()
    results = truth.loadRes([{**cat, "bbox": [0, 0, 50, 40], "score": 0.9}])

evaluator = COCOeval(truth, results, "bbox")
evaluator.evaluate()
evaluator.accumulate()
evaluator.summarize()
