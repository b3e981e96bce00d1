"""detscore. The clock counts its import of PyArrow, unless the variant is "imported"."""

from benchmarks.job import Job
from benchmarks.runners.files.detscore import run

__all__ = ["load", "run"]


def load(job: Job) -> tuple[()]:
    if job.variant == "imported":
        import pyarrow.parquet  # noqa: F401
    return ()
