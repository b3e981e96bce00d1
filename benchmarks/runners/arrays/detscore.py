"""detscore, with all its input checks on."""

from typing import Any

from benchmarks.job import Figures, Job
from benchmarks.runners.in_memory import as_records, prediction_columns, truth_columns
from detscore import evaluate


def load(job: Job) -> tuple[Any, ...]:
    truth = truth_columns(job)
    return truth | {"categories": as_records(truth["categories"])}, prediction_columns(job)


def run(job: Job, truth: Any, predictions: Any) -> Figures:
    options = {"task": job.task, "max_dets": job.max_dets, "threads": job.threads}
    return dict(evaluate(truth, predictions, **options).metrics)
