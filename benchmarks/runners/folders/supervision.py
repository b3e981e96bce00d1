"""supervision, which reads YOLO labels and takes the predictions as arrays for each image."""

import json
from pathlib import Path

import numpy as np
from supervision import DetectionDataset, Detections, xywh_to_xyxy
from supervision.metrics import MeanAveragePrecision

from benchmarks.job import Figures, Job


def run(job: Job) -> Figures:
    labels = f"{job.truth}/labels"
    truth = DetectionDataset.from_yolo(f"{job.truth}/images", labels, f"{labels}/data.yaml")
    records = json.loads(Path(job.predictions).read_bytes())
    image, label, boxes, score = (
        np.array([record[key] for record in records])
        for key in ("image_id", "category_id", "bbox", "score")
    )
    found = Detections(xywh_to_xyxy(boxes), confidence=score, class_id=label - 1)
    paths = sorted(truth.image_paths)
    bounds = np.searchsorted(image, np.arange(len(paths) + 1) + 1)
    predictions = [found[bounds[at] : bounds[at + 1]] for at in range(len(paths))]
    targets = [truth.annotations[path] for path in paths]
    result = MeanAveragePrecision().update(predictions, targets).compute()
    return {
        "mAP50-95": float(result.map50_95),
        "mAP50": float(result.map50),
        "mAP75": float(result.map75),
    }
