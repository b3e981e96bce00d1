"""detscore, on frames of the library that the job's files end with, as in `truth.polars`."""

from pathlib import Path
from typing import Any

from benchmarks.job import Figures, Job
from detscore import evaluate


def load(job: Job) -> list[Any]:
    return [_frame(Path(path)) for path in (job.truth, job.predictions)]


def _frame(path: Path) -> Any:
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(path.with_suffix(".parquet"))
    if path.suffix == ".polars":
        import polars

        return polars.from_arrow(table)
    return table.to_pandas() if path.suffix == ".pandas" else table


def run(job: Job, truth: Any, predictions: Any) -> Figures:
    return dict(evaluate(truth, predictions, threads=job.threads).metrics)
