"""detscore, which recognises both formats and finds the class names and pictures itself."""

from benchmarks.job import Figures, Job
from detscore import evaluate


def run(job: Job) -> Figures:
    options = {"task": job.task, "protocol": job.protocol, "threads": job.threads}
    return dict(evaluate(job.truth, job.predictions, **options).metrics)
