"""detscore, from a result."""

from benchmarks.job import Figures, Job
from benchmarks.runners.error_types.detscore import load
from detscore import diagnose

__all__ = ["load", "run"]


def run(job: Job, result) -> Figures:
    matrix = diagnose(result).confusion.matrix
    return {"objects": int(matrix[:-1].sum()), "predictions": int(matrix[:, :-1].sum())}
