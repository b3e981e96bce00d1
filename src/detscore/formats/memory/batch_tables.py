"""Turns the rows that were taken image by image into ground truth and predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from detscore.formats.coco.catalogs import read_classes
from detscore.formats.coco.schema import FEDERATED_FIELDS
from detscore.formats.joining.keys import find_keys
from detscore.formats.joining.labels import Labels
from detscore.formats.joining.naming import class_names
from detscore.formats.memory.batches import (
    Batch,
    chosen_images,
    empty_batch,
    joined_batches,
    listed_dicts,
    read_batch,
)
from detscore.formats.memory.image_dicts import TARGET_DEFAULTS, ImageRows
from detscore.formats.memory.repeats import distinct_images
from detscore.tables.arrays import Floats, recoded
from detscore.tables.catalogs import Classes, Images, Key, in_key_order, known_sizes
from detscore.tables.checks import checked_predictions, checked_truth
from detscore.tables.detections import AnyTable, GroundTruth, ImageClasses, Predictions
from detscore.tables.errors import InputError, listed, quoted
from detscore.tables.sources import Source
from detscore.tables.tasks import RICHEST_FIRST, SHAPE_OF_TASK, SHAPES, Task
from detscore.workers import Workers


class ImageSource(Source):
    """Records that came in one dict for each image."""

    def __init__(self, name: str, keys: Sequence[Key], counts: Sequence[int]) -> None:
        super().__init__(name, "arrays")
        self.keys = keys
        self.starts = np.cumsum([0, *counts])

    def describe(self, record: int) -> str:
        image, row = self._place(record)
        return f"{self.name} of image {quoted(image)}: row {row}"

    def key(self, record: int) -> Key:
        return "{}:{}".format(*self._place(record))

    def _place(self, record: int) -> tuple[Key, int]:
        at = int(np.searchsorted(self.starts, record, "right")) - 1
        return self.keys[at], record - int(self.starts[at])


def batch_tables(
    batches: Sequence[Batch], classes: Classes | None, workers: Workers
) -> tuple[GroundTruth, Predictions]:
    """Checked tables that share their images. Without `classes`, those that occur are taken."""
    whole = joined_batches(batches, workers)
    keys, order, notes = distinct_images(whole)
    facts = [whole.facts[at] for at in order.tolist()]
    targets, outputs = chosen_images(whole.targets, order), chosen_images(whole.outputs, order)
    del whole  # If the images were reordered, this frees the first copy of every column.
    images = _images(keys, facts)
    truth = _truth(targets, images, classes, facts, workers)
    return truth, predictions_of(outputs, images, workers).noting(*notes)


def image_dict_tables(
    targets: Any, outputs: Any, task: Task | None, names: Any, workers: Workers
) -> tuple[GroundTruth, Predictions]:
    """Of one batch with xyxy boxes. Without a task, it takes the richest shape that both hold."""
    sides = listed_dicts(targets, "targets"), listed_dicts(outputs, "outputs")
    shared = set.intersection(*(set().union(*side) for side in sides))
    task = task or next((each for each in RICHEST_FIRST if SHAPE_OF_TASK[each] in shared), "bbox")
    batch = read_batch(*sides, SHAPE_OF_TASK[task], "xyxy", 0) or empty_batch(SHAPE_OF_TASK[task])
    return batch_tables([batch], None if names is None else declared_classes(names), workers)


def declared_classes(names: Any) -> Classes | None:
    if not (isinstance(names, list) and all(isinstance(each, dict) for each in names)):
        names = [{"id": key, "name": name} for key, name in class_names(names).items()]
    return read_classes(names, "names", [])


def predictions_of(rows: ImageRows, images: Images, workers: Workers) -> Predictions:
    """From rows for each of the `images`. Their classes are not yet joined to any others."""
    shared = _shared_columns(rows, images, "outputs", None, [])
    predictions = Predictions(**shared, score=np.asarray(rows.columns["scores"], np.float64))
    return checked_predictions(_with_boxes(predictions, workers))


def _images(keys: list[Key], facts: list[dict[str, Any]]) -> Images:
    if not any(facts):
        return Images.of_keys(keys)
    sizes = np.array([[each.get(side, np.nan) for side in ("width", "height")] for each in facts])
    crowding = [each.get("crowdIndex") for each in facts]
    attributes = {} if set(crowding) == {None} else {"crowdIndex": crowding}
    return Images(keys, [each.get("file_name") for each in facts], known_sizes(sizes), attributes)


def _truth(
    rows: ImageRows,
    images: Images,
    classes: Classes | None,
    facts: Sequence[Mapping[str, Any]],
    workers: Workers,
) -> GroundTruth:
    stated = {field for each in facts for field in each if field in FEDERATED_FIELDS}
    lists = {field: [each.get(field, []) for each in facts] for field in stated}
    listed_ids = [key for per_image in lists.values() for ids in per_image for key in ids]
    shared = _shared_columns(rows, images, "targets", classes, listed_ids)
    for field, per_image in lists.items():
        label = find_keys([key for ids in per_image for key in ids], shared["classes"].ids)
        image = np.repeat(np.arange(len(images), dtype=np.int32), list(map(len, per_image)))
        shared[FEDERATED_FIELDS[field]] = ImageClasses(image, label).known()

    def numbers(field: str) -> Floats:
        return np.full(sum(rows.counts), rows.columns.get(field, TARGET_DEFAULTS[field]), float)

    truth = GroundTruth(
        **shared,
        area=numbers("area"),
        crowd=numbers("iscrowd") != 0,
        difficult=numbers("difficult") != 0,
        marked_ignore=numbers("ignore") != 0,
        keypoint_count=numbers("num_keypoints") if "keypoints" in rows.columns else None,
    )
    return checked_truth(_with_boxes(truth, workers))


def _shared_columns(
    rows: ImageRows,
    images: Images,
    name: str,
    classes: Classes | None,
    further_ids: list[Any],
) -> dict[str, Any]:
    source = ImageSource(name, images.keys, rows.counts)
    labels = Labels.of(rows.columns["labels"])
    if classes is None:
        classes = Classes.of_ids(in_key_order(list({*labels.values, *further_ids})))
    found = find_keys(labels.values, classes.ids)
    found = np.where(found < 0, find_keys(labels.values, classes.names), found)
    label = recoded(labels.codes, found)
    if (found < 0).any():
        row = int(label.argmin())
        raise InputError(
            f"{source.describe(row)} has the label {quoted(labels.values[labels.codes[row]])}, "
            f"but `names` names only the ids {listed(classes.ids)}."
        )
    return {
        "images": images,
        "classes": classes,
        "source": source,
        "image": np.repeat(np.arange(len(images), dtype=np.int32), rows.counts),
        "label": label,
        "boxes_xywh": rows.columns["boxes"],
        **{shape: rows.columns.get(shape) for shape in SHAPES},
    }


def _with_boxes(table: AnyTable, workers: Workers) -> AnyTable:
    if not (table.masks or table.keypoints):
        return table
    missing = np.isnan(table.boxes_xywh[:, 0])
    if not missing.any():
        return table
    from detscore.tables.missing_boxes import with_boxes

    return with_boxes(replace(table, boxes_xywh=np.nan_to_num(table.boxes_xywh)), missing, workers)
