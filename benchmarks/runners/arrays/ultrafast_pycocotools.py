"""ultrafast-pycocotools, which takes boxes as an (N, 7) array, and all else as records."""

from typing import Any

from ultrafast_pycocotools import COCO, COCOeval

from benchmarks.job import Figures, Job
from benchmarks.runners.in_memory import as_records, as_results, prediction_columns, truth_columns


def load(job: Job) -> tuple[Any, ...]:
    document = {section: as_records(columns) for section, columns in truth_columns(job).items()}
    return document, as_results(prediction_columns(job))


def run(job: Job, document: Any, predictions: Any) -> Figures:
    truth = COCO(document)
    evaluator = COCOeval(truth, truth.loadRes(predictions), job.task)
    evaluator.run()
    return job.name_figures(evaluator.stats)
