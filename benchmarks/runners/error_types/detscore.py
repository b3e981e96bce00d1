"""detscore, from a result."""

from benchmarks.job import Figures, Job
from detscore import diagnose, evaluate


def load(job: Job) -> tuple[object, ...]:
    return (evaluate(job.truth, job.predictions, task=job.task, conf=0, threads=job.threads),)


def run(job: Job, result) -> Figures:
    return result.metrics | {name: each.gain for name, each in diagnose(result).errors.items()}
