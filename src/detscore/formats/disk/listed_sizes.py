"""The sizes of images as --image-sizes lists them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from detscore.formats.disk.files import read_json
from detscore.tables.arrays import Floats
from detscore.tables.errors import InputError, quoted

OPTION = "--image-sizes"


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
