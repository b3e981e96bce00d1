"""From two data sets and a request to the engine's two tables, by the reference tools' rules."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from detscore.compat.dataset import annotations_in, unindexed, untouched, untouched_document
from detscore.compat.request import Request
from detscore.compat.stored import Listing, schema_of
from detscore.formats.coco.catalogs import federated_labels
from detscore.formats.coco.ids import AnnotationSource
from detscore.formats.coco.in_memory import FORMAT, records_in_memory
from detscore.formats.coco.records import Records
from detscore.formats.coco.schema import ANNOTATION_FIELDS, IMAGES
from detscore.formats.joining.keys import look_up
from detscore.scoring.geometry import stated_or
from detscore.tables.arrays import Bools, Floats, Ints, recoded
from detscore.tables.catalogs import Classes, Images, Key
from detscore.tables.checks import check_boxes
from detscore.tables.detections import AnyTable, GroundTruth, Predictions, Table
from detscore.tables.errors import InputError
from detscore.tables.missing_boxes import with_boxes
from detscore.tables.sources import Source
from detscore.tables.tasks import SHAPE_NAMES, SHAPE_OF_TASK, held_shapes, with_shapes_of
from detscore.workers import Workers


class Tables:
    """The annotations of the requested images and classes. All others are dropped in silence."""

    def __init__(self, labels: Any, results: Any, request: Request) -> None:
        self.request = request
        self.with_masks = SHAPE_OF_TASK[request.task] == "masks"
        self.true, self.found = self._listing(labels, "cocoGt"), self._listing(results, "cocoDt")
        self.images = Images.of_keys(request.image_ids)
        self.classes = Classes.of_ids(request.class_ids)
        has_boxes = all(side.records.all_have("bbox") for side in (self.true, self.found))
        statements: dict[str, Any] = {}
        if self.with_masks or request.protocol.federated or not has_boxes:
            statements = self._read_images(labels)
        truth = self._truth(statements)
        predictions = self._predictions(truth)
        self.truth, self.predictions = self._finished(truth), self._finished(predictions)

    @cached_property
    def object_ids(self) -> list[Any]:
        return _ids(self.true, self.truth)

    @cached_property
    def prediction_ids(self) -> list[Any]:
        return _ids(self.found, self.predictions)

    def _listing(self, source: Any, name: str) -> Listing:
        stored = untouched(source)
        if stored and (listing := stored.listing(self.with_masks)):
            return listing
        everything = unindexed(source)
        if everything is not None and len(self.request.image_ids) >= len(source.imgs):
            # This spares the indexes. A fault may be in a record that is not asked for, though.
            with suppress(InputError):
                return self._listed(everything, name)
        dicts = annotations_in(source, self.request.image_ids, self.request.class_ids)
        return self._listed(dicts, name)

    def _listed(self, dicts: list[Any], name: str) -> Listing:
        schema = schema_of(ANNOTATION_FIELDS, self.with_masks)
        records = records_in_memory(dicts, Source(name, FORMAT, "annotations"), schema)
        for field in ("image_id", "category_id"):
            records.labels(field)  # Refuses what is no id.
        return Listing(records)

    def _read_images(self, labels: Any) -> dict[str, Any]:
        """Takes the images' sizes, and returns what LVIS says of the classes in each."""
        document, wanted = untouched_document(labels), self.request.image_ids
        if document and document.images is not None:
            records = document.images
        else:
            dicts = list(filter(None, map(labels.imgs.get, wanted)))
            records = records_in_memory(dicts, Source("cocoGt", FORMAT, "images"), IMAGES)
        image = _places(records, "id", wanted)
        rows = np.full(len(wanted), -1, np.int32)
        rows[image[image >= 0]] = np.flatnonzero(image >= 0)
        for column, field in enumerate(("width", "height")):
            self.images.sizes[rows >= 0, column] = records.numbers(field, np.nan)[rows[rows >= 0]]
        if not self.request.protocol.federated:
            return {}
        return federated_labels(records, rows, self.request.class_ids)

    def _columns(self, records: Records) -> dict[str, Any]:
        return {
            "images": self.images,
            "classes": self.classes,
            "source": AnnotationSource(records),
            "image": _places(records, "image_id", self.request.image_ids),
            "label": _places(records, "category_id", self.request.class_ids),
            **records.shapes(),
        }

    def _truth(self, statements: dict[str, Any]) -> GroundTruth:
        records = self.true.records
        truth = GroundTruth(
            **self._columns(records),
            **statements,
            area=records.numbers("area", np.nan),
            crowd=records.numbers("iscrowd", 0) != 0,
            difficult=np.zeros(len(records), bool),
            marked_ignore=records.numbers("ignore", 0) != 0,
            keypoint_count=records.numbers("num_keypoints", np.nan),
        )
        truth = _chosen(truth, self.true.rows, (truth.image >= 0) & (truth.label >= 0))
        truth = self._with_boxes(truth, records)
        return truth[~(truth.area <= 0)] if self.request.protocol.drops_empty else truth

    def _predictions(self, truth: GroundTruth) -> Predictions:
        records, protocol = self.found.records, self.request.protocol
        predictions = Predictions(**self._columns(records), score=records.numbers("score", np.nan))
        wanted = (predictions.image >= 0) & (predictions.label >= 0)
        if protocol.federated and wanted.any():
            looked_for = np.zeros((len(self.images), len(self.classes)), bool)
            looked_for[truth.image, truth.label] = True
            if truth.verified:
                looked_for[truth.verified] = True
            wanted &= looked_for[predictions.image, predictions.label]
        predictions = self._with_boxes(_chosen(predictions, self.found.rows, wanted), records)
        predictions.refuse(np.isnan(predictions.score), "has no score, or one that is NaN.")
        predictions = replace(predictions, area=self._areas(predictions))
        if protocol.drops_empty and predictions.area is not None:
            return predictions[predictions.area > 0]
        return predictions

    def _with_boxes(self, table: AnyTable, records: Records) -> AnyTable:
        if not self._lacks_boxes(records):
            return table
        return with_boxes(table, ~records.has("bbox")[table.records], Workers())

    def _lacks_boxes(self, records: Records) -> bool:
        """Masks are measured when they are scored, which is soon enough unless empty ones go."""
        if self.with_masks and not self.request.protocol.drops_empty:
            return False
        return not records.all_have("bbox")

    def _areas(self, predictions: Predictions) -> Floats:
        """The stated one; else the box's, which may be negative; else NaN, for the mask's."""
        records = self.found.records
        areas = predictions.boxes_xywh[:, 2] * predictions.boxes_xywh[:, 3]
        if not records.all_have("bbox") and not self._lacks_boxes(records):
            areas[~records.has("bbox")[predictions.records]] = np.nan
        areas = stated_or(predictions.area, areas)
        if "area" in records.columns:
            return stated_or(records.numbers("area", np.nan)[predictions.records], areas)
        return areas

    def _finished(self, table: AnyTable) -> AnyTable:
        check_boxes(table)
        task = self.request.task
        if (shape := SHAPE_OF_TASK[task]) and len(table) and shape not in held_shapes(table):
            raise InputError(
                f"{table.source.name} holds no {SHAPE_NAMES[shape]}, which the IoU type {task!r} "
                "compares. Score its boxes with 'bbox'."
            )
        table = with_shapes_of(table, task)
        if not self.request.pooled:
            return table
        # The order of the classes decides between equal scores, and between equal overlaps.
        table = table[np.argsort(table.label, kind="stable")]
        pool = Classes.of_ids(self.request.class_axis)
        return replace(table, classes=pool, label=np.zeros(len(table), np.int32))


def _places(records: Records, field: str, keys: Sequence[Key]) -> Ints:
    codes, values = records.labels(field)
    return recoded(codes, look_up(values, keys))


def _chosen(table: AnyTable, rows: Ints | None, wanted: Bools) -> AnyTable:
    if rows is not None:
        return table[rows[wanted[rows]]]
    return table if wanted.all() else table[np.flatnonzero(wanted)]


def _ids(listing: Listing, table: Table) -> list[Any]:
    ids = listing.records.columns.get("id")
    if ids is not None and not listing.is_results:
        return [ids[row] for row in table.records.tolist()]
    numbers = np.arange(1, len(listing.records) + 1)
    if listing.rows is not None:
        numbers[listing.rows] = np.arange(1, len(listing.rows) + 1)
    return list(numbers[table.records].tolist())
