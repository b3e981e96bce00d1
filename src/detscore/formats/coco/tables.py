"""Turns a COCO document into ground truth or predictions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from detscore.formats.coco.catalogs import read_classes, read_images
from detscore.formats.coco.extras import JsonValues
from detscore.formats.coco.records import Document, Records
from detscore.formats.joining.keys import find_keys
from detscore.formats.joining.labels import Labels
from detscore.formats.outlines import oriented_columns, rotated_corners
from detscore.tables.arrays import Bools, Floats, Ints, recoded
from detscore.tables.catalogs import Attributes, Classes, Images, Key, in_key_order
from detscore.tables.detections import AnyTable, GroundTruth, ImageClasses, Predictions
from detscore.tables.errors import InputError, listed, quoted
from detscore.tables.fingerprint import repeated, text_hashes
from detscore.tables.ragged import Ragged
from detscore.tables.sources import Source
from detscore.workers import Workers


class AnnotationSource(Source):
    """Records that have ids, and perhaps fields of their own."""

    def __init__(self, records: Records) -> None:
        super().__init__(records.source.name, records.source.format, records.source.section)
        self.listing = records.source
        self.ids = records.columns.get("id")
        self.others = records.others

    def describe(self, record: int) -> str:
        place = self.listing.describe(record)
        key = None if self.ids is None else self.ids[record]
        return place if key is None else f"{place} (id {quoted(key)})"

    def key(self, record: int) -> Key:
        key = None if self.ids is None else self.ids[record]
        return key if isinstance(key, int | str) else record

    @property
    def attributes(self) -> Attributes:
        return {} if self.others is None else self.others


def ground_truth_of(document: Document, workers: Workers) -> GroundTruth:
    records = document.annotations
    if document.images is None and len(records) and records.all_have("score"):
        raise InputError(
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
        federated = _federated_labels(document.images, image_records, classes)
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
    return _noting_ids(_with_boxes(truth, records, workers), records)


def predictions_of(document: Document, workers: Workers) -> Predictions:
    """With images and classes of their own, not yet joined to any ground truth."""
    records = document.annotations
    records.require("score", " Every prediction needs one: mAP ranks by confidence.")
    used = records.labels("category_id").values
    classes = read_classes(document.categories, document.name, used) or _named_classes(records)
    if document.images:
        images, _ = read_images(document.images)
    else:
        images = Images.of_keys(records.labels("image_id").values)
    columns = _shared_columns(document, images, classes)
    if document.images is None:
        columns |= _named_images(records)
    predictions = Predictions(**columns, score=records.numbers("score", 0))
    if (corners := _corners(records)) is not None:
        return replace(predictions, **oriented_columns(corners))
    return _with_boxes(predictions, records, workers)


def _named_images(records: Records) -> dict[str, Any]:
    """An image for each `file_name`, provided that each goes with one id."""
    if not (ids := _ids_by_name(records, "image_id", "file_name")):
        return {}
    names = records.labels("file_name")
    return {"images": replace(Images.of_keys(ids), file_names=names.values), "image": names.codes}


def _named_classes(records: Records) -> Classes:
    """With the `category_name` of each, provided that the ids and the names pair off."""
    used = records.labels("category_id").values
    ids = _ids_by_name(records, "category_id", "category_name")
    if not ids or len(ids) != len(used):
        return Classes.of_ids(used)
    return Classes(ids, records.labels("category_name").values, declared=False)


def _ids_by_name(records: Records, id_field: str, name_field: str) -> list[Key]:
    """The id of each distinct name. Empty unless every record has a name, and each name one id."""
    given = records.columns.get(name_field)
    if not (given and records.all_have(name_field) and {*map(type, given.values)} == {str}):
        return []
    ids, names = records.labels(id_field), records.labels(name_field)
    id_codes = np.zeros(len(names.values), np.int32)
    id_codes[names.codes] = ids.codes
    if (recoded(names.codes, id_codes) != ids.codes).any():
        return []
    return [ids.values[code] for code in id_codes.tolist()]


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
    boxes = records.columns.get("bbox")
    return {
        "images": images,
        "classes": classes,
        "source": records.source,
        "image": _indices(records, "image_id", images.keys, "images"),
        "label": _indices(records, "category_id", classes.ids, "categories"),
        "boxes_xywh": np.zeros((len(records), 4)) if boxes is None else boxes,
        "masks": records.columns.get("segmentation"),
        "keypoints": records.columns.get("keypoints"),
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
    from detscore.tables.measuring import with_boxes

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


def _federated_labels(records: Records, rows: Ints, classes: Classes) -> dict[str, Any]:
    """LVIS lists, for each image, the classes known to be absent and those labelled in part."""
    fields = {"verified": "neg_category_ids", "incomplete": "not_exhaustive_category_ids"}
    statements = {}
    for name, field in fields.items():
        if field in records.columns:
            lists: Ragged = records.columns[field][rows]
            ids = Labels.of(lists.packed())
            label = find_keys(ids.values, classes.ids)[ids.codes]
            image = np.repeat(np.arange(len(rows), dtype=np.int32), lists.lengths)
            statements[name] = ImageClasses(image[label >= 0], label[label >= 0])
    return statements


def _noting_ids(truth: GroundTruth, records: Records) -> GroundTruth:
    """Ids play no part here, but they do in pycocotools, whose figures then differ."""
    ids = records.columns.get("id")
    if ids is None:
        return truth
    if isinstance(ids, JsonValues):
        hashes = np.zeros(len(truth), np.uint64)
        ids.text.fold_into(hashes)
    else:
        hashes = text_hashes(ids)
    has_id = records.has("id")
    differs = "pycocotools scores such files wrongly, so its figures will differ."
    truth = truth.noting_rows(
        (hashes == text_hashes([0])) & has_id, "annotation", f"with id 0: {differs}"
    )
    return truth.noting_rows(
        repeated(hashes) & has_id, "annotation", f"with a repeated id: {differs}"
    )
