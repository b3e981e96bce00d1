"""detscore's `Evaluator`, given a dict of arrays for each image."""

from typing import Any

from benchmarks.job import Figures, Job
from benchmarks.runners.in_memory import training_batches
from detscore import Evaluator


def load(job: Job) -> tuple[Any, ...]:
    return (training_batches(job),)


def run(job: Job, batches: Any) -> Figures:
    evaluator = Evaluator(job.task, box_format="xywh", max_dets=job.max_dets, threads=job.threads)
    for targets, outputs in batches:
        evaluator.update(targets, outputs)
    return dict(evaluator.compute().metrics)
