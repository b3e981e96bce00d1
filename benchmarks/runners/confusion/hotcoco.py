"""hotcoco, from an evaluator that has matched."""

from benchmarks.job import Figures, Job
from benchmarks.runners.error_types.hotcoco import load

__all__ = ["load", "run"]


def run(job: Job, evaluator) -> Figures:
    matrix = evaluator.confusion_matrix()["matrix"]
    return {"objects": int(matrix[:-1].sum()), "predictions": int(matrix[:, :-1].sum())}
