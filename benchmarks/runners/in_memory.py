"""Loads the columns of `CocoArrays`, and lays them out as each tool likes them best."""

from itertools import chain
from typing import Any

import numpy as np

from benchmarks.job import Job

Columns = dict[str, Any]
BATCH_SIZE = 16
TRAINING_NAMES = {
    "bbox": "boxes",
    "category_id": "labels",
    "score": "scores",
    "segmentation": "masks",
}


def truth_columns(job: Job) -> dict[str, Columns]:
    """Of `images`, `categories` and `annotations`."""
    sections: dict[str, Columns] = {}
    for key, column in np.load(job.truth, allow_pickle=True).items():
        section, name = key.split("/")
        sections.setdefault(section, {})[name] = column
    return sections


def prediction_columns(job: Job) -> Columns:
    return dict(np.load(job.predictions, allow_pickle=True))


def as_records(columns: Columns) -> list[dict[str, Any]]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def as_matrix(found: Columns) -> Any:
    """The (N, 7) array that pycocotools' `loadRes` takes."""
    return np.column_stack([found[name] for name in ("image_id", "bbox", "score", "category_id")])


def as_results(found: Columns) -> Any:
    """What `loadRes` takes: the array for boxes, and records for masks and poses."""
    return as_records(found) if found.keys() & {"segmentation", "keypoints"} else as_matrix(found)


def image_batches(truth: dict[str, Columns], job: Job) -> list[Any]:
    """The ids of the images of each batch, in the order of the data set."""
    ids = truth["images"]["id"]
    size = 1 if job.variant == "single" else BATCH_SIZE
    return np.split(ids, range(size, len(ids), size))


def split_by_images(columns: Columns, groups: list[Any]) -> list[Columns]:
    """The rows of each group of image ids."""
    order = np.argsort(columns["image_id"], kind="stable")
    ordered = columns["image_id"][order]
    parts = []
    for ids in groups:
        spans = zip(ordered.searchsorted(ids), ordered.searchsorted(ids, "right"), strict=True)
        rows = np.concatenate([order[start:stop] for start, stop in spans])
        parts.append({name: column[rows] for name, column in columns.items()})
    return parts


def as_bitmaps(encoded: Any) -> Any:
    """(N, H, W) in C order, as a model gives them."""
    from pycocotools.mask import decode

    return np.ascontiguousarray(decode(list(encoded)).transpose(2, 0, 1)).view(bool)


def dict_batches(columns: Columns, batches: list[Any]) -> list[list[Columns]]:
    """For each batch, a dict for each image, under the names that torchvision uses."""
    ids = np.concatenate(batches)
    dicts = (
        {TRAINING_NAMES.get(name, name): column for name, column in part.items() if name != "id"}
        | {"image_id": key}
        for key, part in zip(ids.tolist(), split_by_images(columns, ids[:, None]), strict=True)
    )
    return [[next(dicts) for _ in batch] for batch in batches]


def training_batches(job: Job) -> list[tuple[list[Columns], list[Columns]]]:
    """Targets and outputs."""
    truth = truth_columns(job)
    batches = image_batches(truth, job)
    targets = dict_batches(truth["annotations"], batches)
    if job.task == "segm":  # Polygons need the size of their image.
        for target, image in zip(chain(*targets), as_records(truth["images"]), strict=True):
            target.update(width=image["width"], height=image["height"])
    outputs = dict_batches(prediction_columns(job), batches)
    if job.variant == "bitmaps":
        for output in chain(*outputs):
            output["masks"] = as_bitmaps(output["masks"])
    return list(zip(targets, outputs, strict=True))
