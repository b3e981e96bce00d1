"""detscore, which recognises both formats and finds the class names and pictures itself."""

from pathlib import Path

from benchmarks.job import Figures, Job
from detscore import evaluate


def run(job: Job) -> Figures:
    options = {"task": job.task, "protocol": job.protocol, "threads": job.threads}
    # A labelling tool's export names its classes, and the predictions number them.
    if (names := Path(job.truth).with_name("names.txt")).exists():
        options |= {"pred_names": names, "pred_first_id": 1}
    return dict(evaluate(job.truth, job.predictions, **options).metrics)
