"""vernier, by `CocoDataset.from_arrays` and an (N, 7) array."""

from typing import Any

from vernier import instance

from benchmarks.job import Figures, Job
from benchmarks.runners.in_memory import as_matrix, as_records, prediction_columns, truth_columns


def load(job: Job) -> tuple[Any, ...]:
    return truth_arguments(truth_columns(job)), as_matrix(prediction_columns(job))


def truth_arguments(truth: Any) -> tuple[Any, ...]:
    return truth["images"], truth["annotations"], as_records(truth["categories"])


def run(job: Job, truth: Any, predictions: Any) -> Figures:
    summary = instance.Evaluator(iou=instance.Bbox()).evaluate(
        instance.CocoDataset.from_arrays(*truth), predictions, num_threads=job.threads
    )
    return job.name_figures(summary.stats)
