"""vernier, which gives the matrix as a polars frame of cells."""

import polars
from vernier import instance

from benchmarks.job import Figures, Job
from benchmarks.runners.error_types.vernier import load

__all__ = ["load", "run"]


def run(job: Job, truth, predictions) -> Figures:
    cells = instance.confusion_matrix(truth, predictions)
    return {
        figure: cells.filter(polars.col(side) != "__none__")["count"].sum()
        for figure, side in (("objects", "gt_class"), ("predictions", "dt_class"))
    }
