"""Writes YOLO's text files: a data set with its data.yaml, or predictions with their scores."""

import json
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from detscore.formats.joining.naming import tidy_name
from detscore.formats.writers.cargo import Cargo
from detscore.formats.writers.folder_parts import (
    copy_pictures,
    number_lines,
    picture_names,
    texts_by,
    write_files,
    write_lines,
)
from detscore.formats.writers.outlines import outlines
from detscore.formats.writers.records import lists_of, picked
from detscore.formats.writers.safe_names import image_stems
from detscore.kernels.views import POLYGONS
from detscore.protocols.skeletons import SIGMA_FIELDS
from detscore.tables.catalogs import Classes
from detscore.tables.detections import GroundTruth, Predictions, Table
from detscore.tables.errors import counted
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged
from detscore.workers import Workers

SIZES_FILE = "image_sizes.json"
MOST_UNNAMED_CLASSES = 10_000


def write(cargo: Cargo, folder: Path, workers: Workers) -> list[str]:
    cargo, notes = cargo.with_class_names(tidy_name)
    table = cargo.table
    if not table.normalised:
        cargo.require_sizes("YOLO")
    if isinstance(table, GroundTruth) and table.crowd.any():
        table = table[~table.crowd]
    stems, renamed = image_stems(cargo.image_names, ["classes"])
    notes += renamed
    shape = _writable_shape(cargo, table)
    numbers, names = _class_numbers(table.classes)
    lines = partial(_lines, shape, numbers, _pose_length(table))
    texts = texts_by(table, table.image, len(stems), lines)
    files = zip(map("{}.txt".format, stems), texts, strict=True)
    if isinstance(table, GroundTruth):
        write_files(folder / "labels" / "val", files, len(stems), workers)
        _write_config(cargo, folder, stems, names, table if shape == "keypoints" else None)
        copy_pictures(cargo, stems, folder / "images" / "val")
    else:
        count = int(np.count_nonzero(np.bincount(table.image)))
        write_files(folder / "labels", filter(itemgetter(1), files), count, workers)
        if table.classes.declared or names != [*map(str, range(len(names)))]:
            write_lines(folder / "labels" / "classes.txt", names)
    if numbers != [*table.classes.ids] and not cargo.has_names_only:
        notes.append("YOLO cannot hold class ids, so classes were numbered from 0.")
    if shape == "masks":
        notes += _polygon_notes(table)
    return notes + cargo.losses("YOLO", {shape, "unused classes", "sigmas"})


def _writable_shape(cargo: Cargo, table: Table) -> str:
    """A row holds one shape, of one kind throughout. The box is left if no other will do."""
    if table.keypoints and "keypoints" in cargo.shapes:
        lengths = {*table.keypoints.lengths.tolist()} - {0}
        if len(lengths) == 1 and lengths.pop() % 3 == 0:
            return "keypoints"
    if table.masks and "masks" in cargo.shapes:
        return "masks" if _are_polygons(table.masks) else ""
    return "corners" if "corners" in cargo.shapes else ""


def _are_polygons(masks: Masks) -> bool:
    return bool(((masks.forms == POLYGONS) & (masks.numbers.lengths > 6)).all())


def _pose_length(table: Table) -> int:
    return int(table.keypoints.lengths.max()) if table.keypoints else 0


def _class_numbers(classes: Classes) -> tuple[list[int], list[str]]:
    """Each class's number, and the name of each number. Bare numbers stay as they are."""
    own = [key for key in classes.ids if isinstance(key, int) and 0 <= key < MOST_UNNAMED_CLASSES]
    if [*map(str, own)] == [*classes.names]:
        return own, [*map(str, range(max(own, default=-1) + 1))]
    return [*range(len(classes))], [*classes.names]


def _lines(shape: str, numbers: list[int], pose_length: int, table: Table) -> list[bytes]:
    sizes = np.ones((len(table), 2)) if table.normalised else table.images.sizes[table.image]
    columns: list[Any]
    if shape == "masks" and table.masks:
        points, counts = outlines(table.masks)
        shares = points / sizes.repeat(counts, axis=0)
        columns = [lists_of(Ragged.from_lengths(shares.ravel(), 2 * counts))]
    elif shape == "corners" and table.corners is not None:
        columns = (table.corners / sizes[:, None]).reshape(-1, 8).T.tolist()
    else:
        corners, sides = np.hsplit(table.boxes_xywh, 2)
        columns = np.hstack([(corners + sides / 2) / sizes, sides / sizes]).T.tolist()
        if shape == "keypoints" and table.keypoints:
            poses = np.zeros((len(table), pose_length // 3, 3))
            given = table.keypoints.packed().reshape(-1, *poses.shape[1:])
            poses[table.keypoints.lengths > 0] = given
            poses[..., :2] /= sizes[:, None]
            columns.append(poses.reshape(len(table), -1).tolist())
    if isinstance(table, Predictions):
        columns.append(table.score.tolist())
    return number_lines(picked(numbers, table.label), *columns)


def _polygon_notes(table: Table) -> list[str]:
    assert table.masks
    numbers = table.masks.numbers
    notes = [
        "YOLO cannot hold a box beside a polygon, so each box is now the one around its polygon. "
        "To write the boxes instead, give --task bbox."
    ]
    if split := int((numbers.values[numbers.starts] + 1 < numbers.lengths).sum()):
        notes.append(
            f"YOLO cannot hold {counted(split, 'mask')} in several parts, so lines now join them."
        )
    return notes


def _write_config(
    cargo: Cargo, folder: Path, stems: list[str], names: list[str], poses: Table | None
) -> None:
    """The sizes stand in for the pictures, which YOLO's coordinates are shares of."""
    config: dict[str, Any] = {"val": "images/val", "names": dict(enumerate(names))}
    if poses:
        config["kpt_shape"] = [_pose_length(poses) // 3, 3]
        stated = (each for name in SIGMA_FIELDS for each in poses.classes.attribute(name))
        if sigmas := next(filter(None, stated), None):
            config["kpt_oks_sigmas"] = [*map(float, sigmas)]
    listing = zip(picture_names(cargo, stems), cargo.table.images.sizes.tolist(), strict=True)
    if sizes := {name: size for name, size in listing if size[0] > 0}:
        config["image_sizes"] = SIZES_FILE
        (folder / SIZES_FILE).write_text(json.dumps(sizes))
    text = yaml.safe_dump(config, allow_unicode=True, sort_keys=False)
    (folder / "data.yaml").write_bytes(text.encode())
