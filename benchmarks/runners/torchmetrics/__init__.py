"""A `MeanAveragePrecision`, given CPU tensors in batches of 16 images."""

from typing import Any

import torch

from benchmarks.job import Figures, Job
from benchmarks.runners.in_memory import training_batches


def load(job: Job) -> tuple[Any, ...]:
    def as_tensors(image: dict[str, Any]) -> dict[str, Any]:
        # Without ids, both rank tied scores by the order of arrival.
        given = {name: torch.tensor(each) for name, each in image.items() if name != "image_id"}
        return {
            name: each.float() if each.is_floating_point() else each for name, each in given.items()
        }

    return ([[list(map(as_tensors, side)) for side in batch] for batch in training_batches(job)],)


def figures_of(metric: Any, job: Job, batches: Any) -> Figures:
    for targets, outputs in batches:
        metric.update(outputs, targets)
    # Both begin with pycocotools' `stats`.
    return job.name_figures(list(metric.compute().values())[: len(job.figure_names())])
