"""detscore: scoring, diagnosis, intervals, plots and a gallery on blank frames."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.job import Figures, Job
from detscore import evaluate, report

MOST_MEGABYTES = 10


def run(job: Job) -> Figures:
    result = evaluate(job.truth, job.predictions, task=job.task, threads=job.threads)
    with TemporaryDirectory() as folder:
        megabytes = report(result, Path(folder) / "report.html").stat().st_size / 1e6
    if megabytes > MOST_MEGABYTES:
        raise RuntimeError(f"The report has {megabytes:.1f} MB.")
    return dict(result.metrics)
