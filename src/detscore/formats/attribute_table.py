"""Reads a CSV file that gives images, or labelled objects, attributes to slice by."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from detscore.formats.disk.csv_files import csv_rows
from detscore.formats.disk.files import FilePath
from detscore.formats.joining.file_names import find_files
from detscore.formats.joining.keys import find_keys
from detscore.formats.tabular.roles import plain
from detscore.tables.arrays import Ints
from detscore.tables.catalogs import Key
from detscore.tables.detections import GroundTruth
from detscore.tables.errors import InputError, listed, quoted

OBJECT_COLUMN = "annotationid"
KEY_COLUMNS = (OBJECT_COLUMN, "filename", "imageid", "image", "imagename", "file", "path", "id")


class AttributeTable(NamedTuple):
    of_objects: bool
    columns: dict[str, list[str | None]]
    """A value for each image, or for each record of the labels' source."""


def read_attribute_table(path: FilePath, truth: GroundTruth) -> AttributeTable:
    """Rows for other images or objects are passed over: such a file often covers all splits."""
    name = os.fsdecode(path)
    (_, header), *rows = _rows(path)
    if not rows:
        raise InputError(f"{name} has a header and no rows.")
    titles = list(map(plain, header))
    key_column = next(titles.index(title) for title in KEY_COLUMNS if title in titles)
    of_objects = titles[key_column] == OBJECT_COLUMN
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(f"{name}:{line} has more cells than the header has names.")
        cells += [""] * (len(header) - len(cells))
    keys = [cells[key_column] for _, cells in rows]
    found, count = _find_objects(keys, truth) if of_objects else _find_images(keys, truth)
    if not (found >= 0).any():
        raise InputError(
            f"{name}: the column {quoted(header[key_column])} names no "
            f"{'annotation' if of_objects else 'image'} of the labels. It holds {listed(keys, 3)}."
        )
    chosen = [at for at, title in enumerate(titles) if title not in KEY_COLUMNS and header[at]]
    values: dict[int, list[str | None]] = {}
    for (line, cells), key, index in zip(rows, keys, found.tolist(), strict=True):
        own = [cells[at] or None for at in chosen]
        if index >= 0 and values.setdefault(index, own) != own:
            raise InputError(f"{name}:{line} gives {quoted(key)} other values than an earlier row.")
    if not chosen or len({header[at] for at in chosen}) < len(chosen):
        raise InputError(f"{name} must name each attribute once, but has {listed(header, 10)}.")
    blank = [None] * len(chosen)
    columns = zip(*(values.get(index, blank) for index in range(count)), strict=True)
    return AttributeTable(
        of_objects, {header[at]: list(column) for at, column in zip(chosen, columns, strict=True)}
    )


def _rows(path: FilePath) -> list[tuple[int, list[str]]]:
    """Those that are not empty, from the header on, with their line numbers."""
    rows = [(line, list(map(str.strip, row))) for line, row in enumerate(csv_rows(path), 1)]
    for at, (_, cells) in enumerate(rows):
        if len(cells) > 1 and any(plain(cell) in KEY_COLUMNS for cell in cells):
            return [row for row in rows[at:] if any(row[1])]
    raise InputError(
        f"{os.fsdecode(path)} needs a header with image_id, file_name or annotation_id, and the "
        "attributes."
    )


def _find_images(keys: Sequence[Key], truth: GroundTruth) -> tuple[Ints, int]:
    readings = find_keys(keys, truth.images.keys), find_files(keys, truth.images)
    return max(readings, key=lambda found: (found >= 0).sum()), len(truth.images)


def _find_objects(keys: Sequence[Key], truth: GroundTruth) -> tuple[Ints, int]:
    count = int(truth.records.max(initial=-1)) + 1
    return find_keys(keys, [truth.source.key(record) for record in range(count)]), count
