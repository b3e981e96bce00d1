"""detscore, which also checks the signatures and tests every class."""

from benchmarks.job import Figures, Job
from benchmarks.runners.paired import RESAMPLES, model_paths
from detscore import Result, compare, evaluate


def load(job: Job) -> list[Result]:
    return [
        evaluate(job.truth, path, task=job.task, max_dets=job.max_dets, threads=job.threads)
        for path in model_paths(job)
    ]


def run(job: Job, baseline: Result, model: Result) -> Figures:
    comparison = compare(baseline, model, resamples=RESAMPLES)
    return {each.metric: each.difference for each in comparison.differences}
