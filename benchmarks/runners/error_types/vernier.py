"""vernier, which keeps nothing from scoring. It gets an array, so that it has nothing to parse."""

import json
from pathlib import Path

import numpy as np
from vernier import instance

from benchmarks.job import Figures, Job


def load(job: Job) -> tuple[object, ...]:
    def row(record: dict) -> list[float]:
        return [record["image_id"], *record["bbox"], record["score"], record["category_id"]]

    rows = np.array(json.loads(Path(job.predictions).read_bytes(), object_hook=row))
    return instance.CocoDataset.from_json(Path(job.truth).read_bytes()), rows


def run(job: Job, truth, predictions) -> Figures:
    report = instance.error_decomposition(truth, predictions)
    return {"mAP50-95": report.baseline_map}
