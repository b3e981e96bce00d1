"""Open Images' CSV files: boxes, image-level labels and predictions, with the class hierarchy."""

import os
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from detscore.formats.building import Draft
from detscore.formats.disk.csv_files import MOST_TITLE_ROWS, csv_numbers, csv_rows
from detscore.formats.disk.files import read_head
from detscore.formats.disk.folders import entries, split_of, with_extension
from detscore.formats.hierarchy import Hierarchy, read_hierarchy, related
from detscore.formats.joining.labels import Labels
from detscore.formats.joining.units import are_normalised
from detscore.formats.memory.boxes import as_xywh
from detscore.formats.options import ReadOptions
from detscore.kernels.rows import hash_rows
from detscore.tables.arrays import Bools, Floats, Ints, Longs
from detscore.tables.detections import ImageClasses
from detscore.tables.errors import InputError
from detscore.tables.fingerprint import repeated
from detscore.tables.sources import LineSource

FORMAT = "Open Images CSV"
CORNERS = ("xmin", "ymin", "xmax", "ymax")
NUMBERS = (*CORNERS, "score", "confidence", "isgroupof", "difficult")
SYNONYMS = {
    "image": "imageid", "filename": "imageid", "label": "labelname", "class": "labelname",
    "conf": "score", "confidenceimagelabel": "confidence",
}  # fmt: skip
ROWS_PER_PIECE = 1 << 14


class _Sheet(NamedTuple):
    """The rows that name an image."""

    path: str
    lines: Ints
    image: Ints
    label: Ints
    """-1 where there is none."""
    numbers: dict[str, Floats]
    """NaN where a field is empty."""

    def column(self, name: str) -> Floats:
        return self.numbers.get(name, np.full(len(self.lines), np.nan))

    def refuse(self, faulty: Bools, problem: str) -> None:
        if faulty.any():
            raise InputError(f"{self.path}:{self.lines[faulty.argmax()]} {problem}")


def read_open_images(path: Path, options: ReadOptions, *, predicted: bool) -> Draft:
    images: dict[str, int] = {}
    classes: dict[str, int] = {}
    sheet = _read_sheet(str(path), images, classes, CORNERS)
    corners = np.column_stack([sheet.column(name) for name in CORNERS])
    empty = np.isnan(corners)
    boxed = empty.sum(axis=1) < len(CORNERS)
    sheet.refuse(
        boxed & (empty.any(axis=1) | (sheet.label < 0)), "lacks its class or a coordinate."
    )
    rows = np.flatnonzero(boxed)
    label, notes, verified = sheet.label[rows], [], None
    score = sheet.numbers.get("score", sheet.numbers.get("confidence") if predicted else None)
    if score is not None:
        sheet.refuse(
            boxed & np.isnan(score), "has no score, and mAP ranks predictions by confidence."
        )
    if not predicted:
        sheets = [sheet]
        if labels_path := options.get("image_labels") or _beside(
            path, ".csv", "imagelabels", "image-labels", "-labels"
        ):
            sheets.append(_read_sheet(os.fsdecode(labels_path), images, classes, ["confidence"]))
            if not options.get("image_labels"):
                notes.append(f"Image-level labels were read from {labels_path}.")
        hierarchy = _hierarchy(path, options, classes, notes)
        verified = _verified(sheets, boxed, hierarchy)
        if hierarchy:
            rows, label = _with_ancestors(sheet, corners, rows, hierarchy)
    source = LineSource(
        str(path), FORMAT, [str(path)], np.zeros(len(rows), np.int32), sheet.lines[rows]
    )
    source.usual_protocol = "openimages"
    return Draft(
        source=source,
        image=Labels(sheet.image[rows], list(images)),
        label=Labels(label, list(classes)),
        shapes={"boxes_xywh": as_xywh(corners[rows], "xyxy", source.name)},
        normalised=not len(rows) or are_normalised(corners[rows]),
        score=None if score is None else score[rows],
        crowd=sheet.column("isgroupof")[rows] > 0,
        difficult=sheet.column("difficult")[rows] > 0,
        verified=verified,
        notes=notes,
    )


def _read_sheet(path: str, images: dict[str, int], classes: dict[str, int], needed: Any) -> _Sheet:
    """Numbers the images and classes that are new to `images` and `classes`."""
    rows = csv_rows(path)
    required = {"imageid", "labelname", *needed}
    line, header = 0, list[str]()
    while not required <= {*header}:
        line += 1
        if line > MOST_TITLE_ROWS or (row := next(rows, None)) is None:
            raise InputError(
                f"{path} needs a header with the columns ImageID, LabelName, {', '.join(needed)}."
            )
        plain = ["".join(filter(str.isalpha, field.lower())) for field in row]
        header = [SYNONYMS.get(name, name) for name in plain]
    used = [name for name in NUMBERS if name in header]
    parts = [_columns([], header, used, images, classes)]
    while piece := list(islice(rows, ROWS_PER_PIECE)):
        parts.append(_columns(piece, header, used, images, classes))
    image, label, is_long, *numbers = map(np.concatenate, zip(*parts, strict=True))
    lines = np.arange(line + 1, line + 1 + len(image), dtype=np.int32)
    whole = _Sheet(path, lines, image, label, dict(zip(used, numbers, strict=True)))
    whole.refuse(is_long, "has more fields than the header. Put quotes around decimal commas.")
    for name, values in whole.numbers.items():
        whole.refuse(np.isinf(values), f"has no number as its {name}.")
    whole.refuse((image < 0) & (label >= 0), "has no image.")
    kept = image >= 0
    return _Sheet(
        path,
        lines[kept],
        image[kept],
        label[kept],
        {name: values[kept] for name, values in whole.numbers.items()},
    )


def _columns(
    rows: list[list[str]], header: list[str], used: list[str], *catalogs: dict[str, int]
) -> list[Any]:
    fields = [column[1:] for column in zip_longest(header, *rows, fillvalue="")]
    columns: list[Any] = []
    for name, catalog in zip(("imageid", "labelname"), catalogs, strict=True):
        given = Labels.of(fields[header.index(name)])
        names = map(str.strip, given.values)
        codes = [catalog.setdefault(each, len(catalog)) if each else -1 for each in names]
        columns.append(np.array(codes, np.int32)[given.codes])
    is_long = np.zeros(len(rows), bool)
    for extra in fields[len(header) :]:
        is_long |= np.char.strip(np.array(extra)) != ""
    return [*columns, is_long, *(csv_numbers(fields[header.index(name)]) for name in used)]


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
    sheets: list[_Sheet], boxed: Bools, hierarchy: Hierarchy | None
) -> ImageClasses | None:
    """A class that is present makes its ancestors so, and one that is absent its descendants."""

    def statements() -> Iterator[ImageClasses]:
        for sheet in sheets:
            stated = (sheet.label >= 0) & (~boxed if sheet is sheets[0] else True)
            yield ImageClasses(sheet.image[stated], sheet.label[stated])
            absent = sheet.column("confidence") == 0
            for rows, relatives in zip((~absent, absent), hierarchy or (), strict=False):
                places, label = related(sheet.label[stated & rows], relatives)
                yield ImageClasses(sheet.image[stated & rows][places], label)

    image, label = map(np.concatenate, zip(*statements(), strict=True))
    return ImageClasses(image, label) if len(image) or len(sheets) > 1 else None


def _with_ancestors(
    sheet: _Sheet, corners: Floats, rows: Longs, hierarchy: Hierarchy
) -> tuple[Longs, Ints]:
    """The rows, and a copy under each ancestor class where the file does not have one already."""
    places, ancestors = related(sheet.label[rows], hierarchy.ancestors)
    all_rows, label = np.append(rows, rows[places]), np.append(sheet.label[rows], ancestors)
    hashes = np.zeros(len(label), np.uint64)
    hash_rows(
        np.column_stack([sheet.image[all_rows], label, corners[all_rows]]).view(np.uint64), hashes
    )
    kept = ~repeated(hashes)
    kept[: len(rows)] = True
    return all_rows[kept], label[kept]
