"""pycocotools' interface. Every tool runs the same code, which the job's variant chooses."""

import copy
import json
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.job import Figures, Job
from benchmarks.runners.in_memory import BATCH_SIZE


def load(job: Job) -> tuple[Any, ...]:
    if not job.variant:
        return ()
    document, records = (json.loads(Path(path).read_bytes()) for path in job[:2])
    if job.variant == "dicts":
        return document, records
    place = {image["id"]: at for at, image in enumerate(document["images"])}
    batches = groupby(records, lambda record: place[record["image_id"]] // BATCH_SIZE)
    return document, [list(batch) for _, batch in batches]


def figures_of(coco_class: type, evaluator_class: type, job: Job, *inputs: Any) -> Figures:
    if inputs:
        truth = coco_class()
        truth.dataset, found = inputs
        truth.createIndex()
    else:
        truth, found = coco_class(job.truth), job.predictions
    if job.variant in BATCH_STEPS:
        evaluator = evaluator_class(truth, iouType=job.task)
        _evaluate_in_batches(evaluator, found, BATCH_STEPS[job.variant])
    else:
        evaluator = evaluator_class(truth, truth.loadRes(found), job.task)
        evaluator.evaluate()
    evaluator.accumulate()
    evaluator.summarize()
    return job.name_figures(evaluator.stats)


def _evaluate_in_batches(evaluator: Any, batches: list[Any], step: Any) -> None:
    """Keeps each batch's records by image, and gives the evaluator all of them in the end."""
    images, records = [], []
    for batch in batches:
        evaluator.cocoDt = evaluator.cocoGt.loadRes(batch)
        evaluator.params.imgIds = ids = sorted(set(map(itemgetter("image_id"), batch)))
        images += ids
        shape = -1, len(evaluator.params.areaRng), len(ids)
        records.append(np.asarray(step(evaluator)).reshape(shape))
    evaluator.evalImgs = list(np.concatenate(records, axis=2).flatten())
    evaluator.params.imgIds = images
    evaluator._paramsEval = copy.deepcopy(evaluator.params)


def _whole_batch(evaluator: Any) -> list[Any]:
    evaluator.evaluate()
    return evaluator.evalImgs


def _cell_by_cell(evaluator: Any) -> list[Any]:
    images, classes = evaluator.params.imgIds, evaluator.params.catIds
    sizes, cap = evaluator.params.areaRng, evaluator.params.maxDets[-1]
    evaluator._prepare()
    evaluator.ious = {
        (image, label): evaluator.computeIoU(image, label) for image in images for label in classes
    }
    return [
        evaluator.evaluateImg(image, label, size, cap)
        for label in classes
        for size in sizes
        for image in images
    ]


BATCH_STEPS = {"torchvision": _whole_batch, "detr": _cell_by_cell}
