"""Writes COCO JSON: a document of labels, or a list of results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import isnan
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from detscore.formats.coco.table_records import coco_records
from detscore.formats.disk.writing import maybe_compressed
from detscore.formats.joining.keys import whole_ids
from detscore.formats.outlines import polygon_masks
from detscore.formats.writers.cargo import Cargo
from detscore.protocols.skeletons import BODY_SHARE
from detscore.tables.arrays import Floats
from detscore.tables.catalogs import Attributes
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.masks import whole_sizes
from detscore.tables.measuring import measured_masks, pose_extents
from detscore.tables.ragged import Ragged
from detscore.workers import Workers

ROWS_PER_PIECE = 1 << 14
FEDERATED = {"verified": "neg_category_ids", "incomplete": "not_exhaustive_category_ids"}
encode = msgspec.json.Encoder(
    enc_hook=lambda value: getattr(value, "tolist", value.__str__)()
).encode


def write(cargo: Cargo, path: Path, workers: Workers) -> list[str]:
    table, notes = cargo.table, []
    if table.normalised:
        cargo.require_sizes("COCO JSON")
    images, classes = table.images, table.classes
    columns = dict(cargo.row_attributes)
    is_bare = not (classes.declared or any(images.file_names) or cargo.is_joined)
    if isinstance(table, GroundTruth) or not is_bare:
        image_ids = images.keys if images.has_ids else whole_ids(images.keys)
        is_named = [*classes.ids] == [*classes.names]
        table = replace(
            table,
            images=replace(images, keys=image_ids),
            classes=replace(classes, ids=whole_ids(classes.ids) if is_named else classes.ids),
        )
    if isinstance(table, GroundTruth):
        if "corners" in cargo.shapes and table.corners is not None:
            table = replace(table, masks=polygon_masks(Ragged.from_rows(table.corners)))
        columns |= _label_fields(cargo, table, workers)
        if cargo.shapes and np.isnan(table.area).any():
            notes.append(
                "COCO JSON needs an area for each label. That of its mask, pose or oriented box "
                "was taken, so the boxes' figures by size may change."
            )
    elif cargo.is_joined and table.images.keys != images.keys:
        columns["file_name"] = [cargo.image_names[image] for image in table.image.tolist()]
    if isinstance(table, GroundTruth) or "corners" not in cargo.shapes:
        table = replace(table, corners=None)
    is_list = isinstance(table, Predictions) and (is_bare or cargo.is_joined)
    with maybe_compressed(path) as stream:
        if not is_list:
            catalogs = {"images": _images(cargo, table), "categories": table.classes.records()}
            head = {"info": {"description": "Converted by detscore"}, "licenses": [], **catalogs}
            stream.write(encode(head)[:-1] + b',"annotations":')
        stream.write(b"[")
        stream.writelines(_records(table, columns, workers))
        stream.write(b"]\n" if is_list else b"]}\n")
    return notes


def _records(
    table: GroundTruth | Predictions, columns: Attributes, workers: Workers
) -> Iterator[bytes]:
    for first in range(0, len(table), ROWS_PER_PIECE):
        rows = slice(first, first + ROWS_PER_PIECE)
        records = coco_records(table[rows])
        _add_fields(records, {name: values[rows] for name, values in columns.items()})
        yield (b"," if first else b"") + encode(records)[1:-1]
        workers.report("Writing", first + len(records), len(table))


def _add_fields(records: list[dict[str, Any]], columns: Mapping[str, Sequence[Any]]) -> None:
    for name, values in columns.items():
        for record, value in zip(records, values, strict=True):
            if value is not None:
                record.setdefault(name, value)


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


def _images(cargo: Cargo, table: GroundTruth | Predictions) -> list[dict[str, Any]]:
    images = table.images
    records: list[dict[str, Any]] = [{"id": key} for key in images.keys]
    columns: dict[str, Sequence[Any]] = {
        "file_name": images.file_names if images.has_ids else cargo.image_names
    }
    for name, sides in zip(("width", "height"), images.sizes.T.tolist(), strict=True):
        columns[name] = [None if isnan(side) else side if side % 1 else int(side) for side in sides]
    for kind, name in FEDERATED.items():
        if (statements := getattr(table, kind, None)) is not None:
            pairs = {*zip(*(column.tolist() for column in statements), strict=True)}
            if kind == "verified":  # A class with a box is known to be there, not to be absent.
                pairs -= {*zip(table.image.tolist(), table.label.tolist(), strict=True)}
            columns[name] = [[] for _ in records]
            for image, label in sorted(pairs):
                columns[name][image].append(table.classes.ids[label])
    _add_fields(records, {**images.attributes, **columns})
    return records
