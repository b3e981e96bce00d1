"""detscore, with all its input checks on."""

from benchmarks.job import Figures, Job
from detscore import evaluate


def load(job: Job) -> tuple[()]:
    """As for every tool, importing libraries is not timed."""
    if job.predictions.endswith(".parquet"):
        import pyarrow.compute
        import pyarrow.parquet  # noqa: F401
    return ()


def run(job: Job) -> Figures:
    result = evaluate(
        job.truth,
        job.predictions,
        task=job.task,
        protocol=job.protocol,
        max_dets=job.max_dets,
        threads=job.threads,
    )
    return dict(result.metrics)
