"""detscore's stand-in."""

from typing import Any

from benchmarks.job import Figures, Job
from benchmarks.runners.torchmetrics import figures_of, load
from detscore import MeanAveragePrecision

__all__ = ["load", "run"]


def run(job: Job, batches: Any) -> Figures:
    return figures_of(MeanAveragePrecision(box_format="xywh"), job, batches)
