"""The width and height of pictures, from their headers or from a file that lists them."""

import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from detscore.formats.disk.batches import in_batches, nul_ended
from detscore.formats.disk.files import read_json
from detscore.kernels.picture_headers import ROOM_BYTES, read_sizes
from detscore.tables.arrays import Floats
from detscore.tables.errors import InputError, quoted
from detscore.workers import Workers

OPTION = "--image-sizes"
EXIF_ORIENTATION = 0x0112
QUARTER_TURNS = (5, 6, 7, 8)


def picture_sizes(paths: Sequence[str], workers: Workers) -> Floats:
    """As they are shown, after their EXIF rotation. NaN for one that cannot be read."""
    parts = workers.map("Reading the pictures' sizes", _plain_sizes, in_batches(paths))
    sizes = np.concatenate([np.empty((0, 2)), *parts])
    for at in np.flatnonzero(np.isnan(sizes[:, 0])).tolist():
        sizes[at] = _pillow_size(paths[at])
    return sizes


def _plain_sizes(paths: Sequence[str]) -> Floats:
    sizes = np.full((len(paths), 2), np.nan)
    read_sizes(*nul_ended(paths), np.empty(ROOM_BYTES, np.uint8), sizes)
    return sizes


def _pillow_size(path: str) -> tuple[float, float]:
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They concern pixels and tags that are not read.
            with Image.open(path) as picture:
                width, height = picture.size
                turn = picture.getexif().get(EXIF_ORIENTATION) if "exif" in picture.info else None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return np.nan, np.nan
    return (height, width) if turn in QUARTER_TURNS else (width, height)


def listed_sizes(given: Any) -> tuple[list[str], Floats]:
    """From a mapping or JSON of name: [width, height], a COCO file, or CSV with those columns."""
    place = OPTION if isinstance(given, Mapping) else os.fsdecode(given)
    if not isinstance(given, Mapping):
        given = read_json(given) if place.lower().endswith(".json") else _sizes_in_csv(place)
    if isinstance(given, Mapping) and isinstance(images := given.get("images"), list):
        with suppress(LookupError, TypeError):
            given = {image["file_name"]: image for image in images}
    example = 'like {"a.jpg": [640, 480]}'
    if not isinstance(given, Mapping) or not (given or place == OPTION):
        raise InputError(f"{place} must give each image a width and a height, {example}.")
    names, sizes = list(map(str, given)), np.reshape([*map(_size, given.values())], (-1, 2))
    if (faulty := ~((sizes > 0) & np.isfinite(sizes)).all(axis=1)).any():
        name = quoted(names[faulty.argmax()])
        raise InputError(f"{place}: {name} needs a width and a height above 0, {example}.")
    return names, sizes


def _size(given: Any) -> tuple[float, float]:
    try:
        width, height = (given["width"], given["height"]) if hasattr(given, "keys") else given
        return float(width), float(height)
    except (LookupError, OverflowError, TypeError, ValueError):
        return np.nan, np.nan


def _sizes_in_csv(path: str) -> dict[str, Any]:
    from detscore.formats.disk.csv_files import csv_rows

    rows = [[field.strip() for field in row] for row in csv_rows(path) if any(row)]
    for at, row in enumerate(rows):
        if {"width", "height"} <= {*(header := [field.lower() for field in row])}:
            records = [dict(zip(header, each, strict=False)) for each in rows[at + 1 :]]
            others = [column for column in header if column not in ("width", "height")]
            name = next((each for each in others if "name" in each), others[0] if others else "")
            return {record.get(name, ""): record for record in records}
    return {row[0]: row[1:] for row in rows}
