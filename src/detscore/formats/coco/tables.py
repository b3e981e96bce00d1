"""Turns a COCO document into ground truth or predictions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from detscore.formats.coco.catalogs import (
    federated_labels,
    named_classes,
    named_images,
    read_classes,
    read_images,
)
from detscore.formats.coco.ids import AnnotationSource, noting_odd_ids
from detscore.formats.coco.records import Document, Records
from detscore.formats.joining.keys import find_keys
from detscore.formats.outlines import oriented_columns, rotated_corners
from detscore.tables.arrays import Bools, Floats, Ints, recoded
from detscore.tables.catalogs import Classes, Images, Key, in_key_order
from detscore.tables.detections import AnyTable, GroundTruth, Predictions
from detscore.tables.errors import InputError, LooksPredicted, listed, quoted
from detscore.tables.ragged import Ragged
from detscore.workers import Workers


def ground_truth_of(document: Document, workers: Workers) -> GroundTruth:
    records = document.annotations
    if document.images is None and len(records) and records.all_have("score"):
        raise LooksPredicted(
            f"{document.name} holds scores and no list of images, so it looks like predictions. "
            "Give the ground truth first."
        )
    records.source = AnnotationSource(records)
    used = records.labels("category_id").values
    classes = read_classes(document.categories, document.name, used) or Classes.of_ids(
        in_key_order(used)
    )
    if document.images is None:
        keys = records.labels("image_id").values
        images, federated = Images.of_keys(in_key_order(keys)), {}
    else:
        images, image_records = read_images(document.images)
        federated = federated_labels(document.images, image_records, classes.ids)
    _refuse_nan(records, "area")
    truth = GroundTruth(
        **_shared_columns(document, images, classes),
        **federated,
        area=records.numbers("area", np.nan),
        crowd=_flags(records, "iscrowd"),
        difficult=_flags(records, "difficult"),
        marked_ignore=_flags(records, "ignore"),
        keypoint_count=(
            records.numbers("num_keypoints", np.nan) if "keypoints" in records.columns else None
        ),
    )
    if not len(truth.images):
        raise InputError(f"{document.name} has no images, so there is nothing to score.")
    return noting_odd_ids(_with_boxes(truth, records, workers), records)


def predictions_of(document: Document, workers: Workers) -> Predictions:
    """With images and classes of their own, not yet joined to any ground truth."""
    records = document.annotations
    records.require("score", " Every prediction needs one: mAP ranks by confidence.")
    used = records.labels("category_id").values
    classes = read_classes(document.categories, document.name, used) or named_classes(records)
    if document.images:
        images, _ = read_images(document.images)
    else:
        images = Images.of_keys(records.labels("image_id").values)
    columns = _shared_columns(document, images, classes)
    if document.images is None:
        columns |= named_images(records)
    predictions = Predictions(**columns, score=records.numbers("score", 0))
    if (corners := _corners(records)) is not None:
        return replace(predictions, **oriented_columns(corners))
    return _with_boxes(predictions, records, workers)


def _corners(records: Records) -> Floats | None:
    """`poly` has the corners, and `rbox` the centre, width, height and angle in radians."""
    for name, count in (("poly", 8), ("rbox", 5)):
        if name in records.columns and records.all_have(name):
            lists: Ragged = records.columns[name]
            if not (wrong := lists.lengths != count).any():
                numbers = lists.packed().reshape(-1, count)
                return numbers if name == "poly" else rotated_corners(numbers)
            if not records.all_have("bbox"):
                record = records.source.describe(int(wrong.argmax()))
                raise InputError(f"{record}: {name} must be {count} numbers.")
    return None


def _shared_columns(document: Document, images: Images, classes: Classes) -> dict[str, Any]:
    records = document.annotations
    return {
        "images": images,
        "classes": classes,
        "source": records.source,
        "image": _indices(records, "image_id", images.keys, "images"),
        "label": _indices(records, "category_id", classes.ids, "categories"),
        **records.shapes(),
    }


def _indices(records: Records, field: str, keys: Sequence[Key], section: str) -> Ints:
    labels = records.labels(field)
    if labels.values == keys:
        return labels.codes
    found = find_keys(labels.values, keys)
    indices = recoded(labels.codes, found)
    if (found < 0).any():
        row = int(indices.argmin())
        value = quoted(labels.values[labels.codes[row]])
        raise InputError(
            f"{records.source.describe(row)} has {field} {value}, "
            f"which is not among the file's {section} ({listed(keys) or 'none'})."
        )
    return indices


def _with_boxes(table: AnyTable, records: Records, workers: Workers) -> AnyTable:
    if records.all_have("bbox"):
        return table
    from detscore.tables.missing_boxes import with_boxes

    return with_boxes(table, ~records.has("bbox"), workers)


def _refuse_nan(records: Records, name: str) -> None:
    faulty = np.isnan(records.numbers(name, 0))
    if faulty.any():
        raise InputError(f"{records.source.describe(int(faulty.argmax()))} has NaN as its {name}.")


def _flags(records: Records, name: str) -> Bools:
    if name not in records.columns:
        return np.zeros(len(records), bool)
    _refuse_nan(records, name)
    flags: Bools = records.numbers(name, 0) != 0
    return flags
