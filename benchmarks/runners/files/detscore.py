"""detscore, with all its input checks on."""

from benchmarks.job import Figures, Job
from detscore import evaluate


def run(job: Job) -> Figures:
    options = {"task": job.task, "protocol": job.protocol, "threads": job.threads}
    if job.protocol == "coco":  # The other protocols have one cap, which the peers use too.
        options["max_dets"] = job.max_dets
    return dict(evaluate(job.truth, job.predictions, **options).metrics)
