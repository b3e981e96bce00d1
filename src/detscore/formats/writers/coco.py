"""Writes COCO JSON: a document of labels, or a list of results."""

from collections.abc import Sequence
from dataclasses import replace
from io import BufferedIOBase
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np

from detscore.formats.coco.schema import FEDERATED_FIELDS
from detscore.formats.disk.writing import maybe_compressed
from detscore.formats.joining.keys import whole_ids
from detscore.formats.outlines import polygon_masks
from detscore.formats.writers.cargo import Cargo
from detscore.formats.writers.records import JSON, coco_records, picked, pieces, records_of
from detscore.protocols.skeletons import BODY_SHARE
from detscore.tables.arrays import Floats
from detscore.tables.catalogs import Attributes
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.mask_measures import measured_masks
from detscore.tables.masks import whole_sizes
from detscore.tables.pose_measures import pose_extents
from detscore.tables.ragged import Ragged
from detscore.workers import Workers


def write(cargo: Cargo, path: Path, workers: Workers) -> list[str]:
    table, notes = cargo.table, []
    if table.normalised:
        cargo.require_sizes("COCO JSON")
    # Predictions need a document only to name images or classes that no labels name for them.
    is_truth = isinstance(table, GroundTruth)
    has_names = table.classes.declared or any(table.images.file_names)
    is_document = is_truth or (has_names and not cargo.is_joined)
    if is_document or cargo.is_joined:
        table = _with_whole_ids(cargo)
    fields = dict(cargo.row_attributes)
    if isinstance(table, GroundTruth):
        fields |= _label_fields(cargo, table, workers)
        if "corners" in cargo.shapes and table.corners is not None:
            table = replace(table, masks=polygon_masks(Ragged.from_rows(table.corners)))
        if cargo.shapes and np.isnan(table.area).any():
            notes.append(
                "COCO JSON needs an area for each label. That of its mask, pose or oriented box "
                "was taken, so the boxes' figures by size may change."
            )
    elif cargo.is_joined:
        fields |= _names_beside_new_ids(cargo, table)
    if is_truth or "corners" not in cargo.shapes:
        table = replace(table, corners=None)
    with maybe_compressed(path) as stream:
        if is_document:
            catalogs = {"images": _images(cargo, table), "categories": table.classes.records()}
            head = {"info": {"description": "Converted by detscore"}, "licenses": [], **catalogs}
            stream.write(JSON.encode(head)[:-1] + b',"annotations":')
        write_records(stream, table, fields, workers)
        stream.write(b"}\n" if is_document else b"\n")
    return notes


def write_records(
    stream: BufferedIOBase, table: GroundTruth | Predictions, more: Attributes, workers: Workers
) -> None:
    table = replace(table, record=table.records)  # Or every piece would number all the rows.
    stream.write(b"[")
    for rows in pieces(len(table)):
        records = coco_records(table[rows], {name: more[name][rows] for name in more})
        stream.write((b"," if rows.start else b"") + JSON.encode(records)[1:-1])
        workers.report("Writing", rows.start + len(records), len(table))
    stream.write(b"]")


def _with_whole_ids(cargo: Cargo) -> GroundTruth | Predictions:
    """Images and classes that have only names are numbered."""
    images, classes = cargo.table.images, cargo.table.classes
    if not images.has_ids:
        images = replace(images, keys=whole_ids(images.keys))
    if cargo.has_names_only:
        classes = replace(classes, ids=whole_ids(classes.ids))
    return replace(cargo.table, images=images, classes=classes)


def _names_beside_new_ids(cargo: Cargo, numbered: Predictions) -> dict[str, Sequence[Any]]:
    """By these, the predictions still fit the labels as they were before converting."""
    fields: dict[str, Sequence[Any]] = {}
    if numbered.images.keys != cargo.table.images.keys:
        fields["file_name"] = picked(cargo.image_names, numbered.image)
    if cargo.has_names_only:
        fields["category_name"] = picked(numbered.classes.names, numbered.label)
    return fields


def _label_fields(cargo: Cargo, truth: GroundTruth, workers: Workers) -> dict[str, Sequence[Any]]:
    ids = cargo.annotation_ids or []
    # pycocotools scores an id of 0, or a repeated one, wrongly.
    is_sound = len({key for key in ids if isinstance(key, int) and key > 0}) == len(truth)
    fields: dict[str, Sequence[Any]] = {
        "id": ids if is_sound else range(1, len(truth) + 1),
        "area": _areas(cargo, truth, workers).tolist(),
    }
    for name, flags in (("difficult", truth.difficult), ("ignore", truth.marked_ignore)):
        if flags.any():
            fields[name] = flags.astype(int).tolist()
    if truth.keypoints:
        counts = pose_extents(truth, Workers(1), flagged_only=True)[1]
        if (stated := truth.keypoint_count) is not None:
            counts = np.where(np.isfinite(stated), stated, counts).astype(np.int32)
        fields["num_keypoints"] = counts.tolist()
    return fields


def _areas(cargo: Cargo, truth: GroundTruth, workers: Workers) -> Floats:
    """As stated, or else as the task of the richest shape would take them."""
    missing = np.isnan(truth.area)
    areas = truth.boxes_xywh[:, 2] * truth.boxes_xywh[:, 3]
    if "keypoints" in cargo.shapes:
        areas *= BODY_SHARE
    elif truth.corners is not None and "corners" in cargo.shapes:
        first, second = (truth.corners[:, at + 2] - truth.corners[:, at] for at in (0, 1))
        areas = np.abs(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]) / 2
    elif truth.masks and missing.any():
        canvases = whole_sizes(truth.images.sizes[:, ::-1])
        pixels = measured_masks(truth, canvases, missing, workers).areas
        assert pixels is not None
        areas = np.where(truth.masks.drawn & ~np.isnan(pixels), pixels, areas)
    return np.where(missing, areas, truth.area)


def _images(cargo: Cargo, table: GroundTruth | Predictions) -> list[Any]:
    images = table.images
    columns: dict[str, Sequence[Any]] = {
        "file_name": images.file_names if images.has_ids else cargo.image_names,
    }
    for name, sides in zip(("width", "height"), images.sizes.T.tolist(), strict=True):
        columns[name] = [None if isnan(side) else side if side % 1 else int(side) for side in sides]
    for name, kind in FEDERATED_FIELDS.items():
        if (statements := getattr(table, kind, None)) is not None:
            pairs = {*zip(*(column.tolist() for column in statements), strict=True)}
            if kind == "verified":  # A class with a box is known to be there, not to be absent.
                pairs -= {*zip(table.image.tolist(), table.label.tolist(), strict=True)}
            columns[name] = [[] for _ in images.keys]
            for image, label in sorted(pairs):
                columns[name][image].append(table.classes.ids[label])
    return records_of({"id": images.keys, **images.attributes, **columns})
