"""detscore, on frames of the library that is the job's variant."""

from typing import Any

from benchmarks.job import Figures, Job
from detscore import evaluate


def load(job: Job) -> list[Any]:
    return [_frame(path, job.variant) for path in (job.truth, job.predictions)]


def _frame(path: str, library: str) -> Any:
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(path)
    if library == "polars":
        import polars

        return polars.from_arrow(table)
    return table.to_pandas() if library == "pandas" else table


def run(job: Job, truth: Any, predictions: Any) -> Figures:
    return dict(evaluate(truth, predictions, threads=job.threads).metrics)
