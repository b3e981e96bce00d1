"""Reads labelled or predicted boxes, and for labels the classes that were verified."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from detscore.formats.building import Draft
from detscore.formats.disk.files import read_head
from detscore.formats.disk.folders import entries, split_of, with_extension
from detscore.formats.joining.labels import Labels
from detscore.formats.joining.units import are_normalised
from detscore.formats.memory.boxes import made_xywh
from detscore.formats.open_images.columns import CORNERS, CsvColumns, read_columns
from detscore.formats.open_images.hierarchy import Hierarchy, read_hierarchy, related
from detscore.formats.options import ReadOptions
from detscore.kernels.hashing import hash_rows
from detscore.tables.arrays import Bools, Floats, Ints, Longs, zeroed
from detscore.tables.detections import ImageClasses
from detscore.tables.fingerprint import repeated
from detscore.tables.sources import LineSource
from detscore.workers import Workers

FORMAT = "Open Images CSV"


def read_open_images(
    path: Path, options: ReadOptions, workers: Workers, *, predicted: bool
) -> Draft:
    images: dict[str, int] = {}
    classes: dict[str, int] = {}
    columns = read_columns(str(path), CORNERS, (images, classes), workers)
    sides = [columns.column(name) for name in CORNERS]
    gaps = sum(np.isnan(side).view(np.int8) for side in sides)
    boxed = np.less(gaps, len(CORNERS))
    columns.refuse(boxed & ((gaps > 0) | (columns.label < 0)), "lacks its class or a coordinate.")
    corners = np.stack(sides, axis=1, out=zeroed((len(boxed), 4)))
    rows: Longs | slice = slice(None) if boxed.all() else np.flatnonzero(boxed)
    label, verified, notes = columns.label[rows], None, list[str]()
    score = columns.numbers.get("score", columns.numbers.get("confidence") if predicted else None)
    if score is not None:
        columns.refuse(
            boxed & np.isnan(score), "has no score, and mAP ranks predictions by confidence."
        )
    if not predicted:
        files = [columns]
        if name := _image_labels(path, options, notes):
            files.append(read_columns(name, ["confidence"], (images, classes), workers))
        hierarchy = _hierarchy(path, options, classes, notes)
        verified = _verified(files, boxed, hierarchy)
        if hierarchy:
            rows, label = _with_ancestors(columns, corners, np.flatnonzero(boxed), hierarchy)
    source = LineSource(
        str(path), FORMAT, [str(path)], np.zeros(len(label), np.int32), columns.lines[rows]
    )
    source.usual_protocol = "openimages"
    corners = corners[rows]
    normalised = not len(corners) or are_normalised(corners)
    return Draft(
        source=source,
        image=Labels(columns.image[rows], list(images)),
        label=Labels(label, list(classes)),
        shapes={"boxes_xywh": made_xywh(corners, "xyxy")},
        normalised=normalised,
        score=None if score is None else score[rows],
        crowd=None if predicted else columns.column("isgroupof")[rows] > 0,
        difficult=None if predicted else columns.column("difficult")[rows] > 0,
        verified=verified,
        notes=notes,
    )


def _beside(path: Path, extension: str, *marks: str) -> Path | None:
    """The one file of the same split that has such an extension and a mark in its name."""

    def splits(name: str) -> set[str | None]:
        return {split_of(word) for word in name.replace("_", "-").replace(".", "-").split("-")}

    found = [
        file
        for file in with_extension(entries(path.parent)[0], extension)
        if any(mark in file.lower().replace("_", "-") for mark in marks)
        and file != path.name
        and "labelname" in read_head(path.parent / file).lower()
        and splits(file) <= splits(path.name)
    ]
    return path.parent / found[0] if len(found) == 1 else None


def _image_labels(path: Path, options: ReadOptions, notes: list[str]) -> str | None:
    if given := options.get("image_labels"):
        return os.fsdecode(given)
    if found := _beside(path, ".csv", "imagelabels", "-labels"):
        notes.append(f"Image-level labels were read from {found}.")
        return str(found)
    return None


def _hierarchy(
    path: Path, options: ReadOptions, classes: dict[str, int], notes: list[str]
) -> Hierarchy | None:
    """One that was merely found is used only by the protocol that calls for it."""
    given = options.get("hierarchy")
    found = given or _beside(path, ".json", "hierarchy")
    protocol: Any = dict(options).get("protocol")
    if not found:
        return None
    if not given:
        if str(getattr(protocol, "name", protocol)).lower() != "openimages":
            notes.append(f"The class hierarchy {found} was not used. Give it with --hierarchy.")
            return None
        notes.append(f"Each label also counts for its parent classes in {found}.")
    return read_hierarchy(found, classes)


def _verified(
    files: list[CsvColumns], boxed: Bools, hierarchy: Hierarchy | None
) -> ImageClasses | None:
    """A class that is present makes its ancestors so, and one that is absent its descendants."""

    def statements() -> Iterator[ImageClasses]:
        for columns in files:
            stated = (columns.label >= 0) & (~boxed if columns is files[0] else True)
            yield ImageClasses(columns.image[stated], columns.label[stated])
            absent = columns.column("confidence") == 0
            for rows, relatives in zip((~absent, absent), hierarchy or (), strict=False):
                places, label = related(columns.label[stated & rows], relatives)
                yield ImageClasses(columns.image[stated & rows][places], label)

    image, label = map(np.concatenate, zip(*statements(), strict=True))
    return ImageClasses(image, label) if len(image) or len(files) > 1 else None


def _with_ancestors(
    columns: CsvColumns, corners: Floats, rows: Longs, hierarchy: Hierarchy
) -> tuple[Longs, Ints]:
    """The rows, and a copy under each ancestor class where the file does not have one already."""
    places, ancestors = related(columns.label[rows], hierarchy.ancestors)
    all_rows, label = np.append(rows, rows[places]), np.append(columns.label[rows], ancestors)
    hashes = np.zeros(len(label), np.uint64)
    hash_rows(
        np.column_stack([columns.image[all_rows], label, corners[all_rows]]).view(np.uint64), hashes
    )
    kept = ~repeated(hashes)
    kept[: len(rows)] = True
    return all_rows[kept], label[kept]
