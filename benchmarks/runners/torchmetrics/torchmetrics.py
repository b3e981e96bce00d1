"""torchmetrics, with the faster of its two back ends."""

from typing import Any

# The metric imports these on first use, which should not be timed.
import faster_coco_eval  # noqa: F401
import torchvision.ops  # noqa: F401
from torchmetrics.detection import MeanAveragePrecision

from benchmarks.job import Figures, Job
from benchmarks.runners.torchmetrics import figures_of, load

__all__ = ["load", "run"]


def run(job: Job, batches: Any) -> Figures:
    metric = MeanAveragePrecision(box_format="xywh", backend="faster_coco_eval")
    return figures_of(metric, job, batches)
