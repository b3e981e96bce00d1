"""vernier's `BackgroundEvaluator`, which has all labels ahead, and an (N, 7) array a batch."""

from typing import Any

from vernier import instance

from benchmarks.job import Figures, Job
from benchmarks.runners import in_memory
from benchmarks.runners.arrays.vernier import truth_arguments
from benchmarks.runners.files.vernier import evaluator_of


def load(job: Job) -> tuple[Any, ...]:
    truth = in_memory.truth_columns(job)
    groups = in_memory.image_batches(truth, job)
    batches = in_memory.split_by_images(in_memory.prediction_columns(job), groups)
    return truth_arguments(truth), list(map(in_memory.as_matrix, batches))


def run(job: Job, truth: Any, batches: Any) -> Figures:
    dataset = instance.CocoDataset.from_arrays(*truth)
    # More threads make it slower.
    with evaluator_of(job).background(dataset, worker_nice=0) as stream:
        for batch in batches:
            stream.submit(batch)
        return job.name_figures(stream.finalize().stats)
