"""The width and height of pictures, from their headers or from a file that lists them."""

import os
import warnings
from collections.abc import Mapping
from struct import unpack_from
from typing import Any

import numpy as np

from detscore.formats.disk.files import read_json
from detscore.tables.arrays import Floats
from detscore.tables.errors import InputError, quoted

HEADER_BYTES = 1 << 12
JPEG_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
EXIF_ORIENTATION = 0x0112
QUARTER_TURNS = (5, 6, 7, 8)


def picture_size(path: str) -> tuple[float, float]:
    """As it is shown, after its EXIF rotation. NaN if it cannot be read."""
    try:
        handle = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            head = os.read(handle, HEADER_BYTES)
        finally:
            os.close(handle)
    except OSError:
        return np.nan, np.nan
    return _plain_size(head) or _pillow_size(path)


def _plain_size(head: bytes) -> Any:
    """For a JPEG or PNG without EXIF, in a tenth of the time that Pillow takes."""
    if head.startswith(b"\x89PNG") and len(head) >= 24 and b"eXIf" not in head:
        return unpack_from(">II", head, 16)
    at = 2 if head.startswith(b"\xff\xd8") else len(head)
    while at + 9 <= len(head) and head[at] == 0xFF and head[at + 1] not in (0xE1, 0xFF):
        if head[at + 1] in JPEG_FRAME_MARKERS:
            return unpack_from(">HH", head, at + 5)[::-1]
        at += 2 + (head[at + 2] << 8 | head[at + 3])
    return None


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
    place = "--image-sizes" if isinstance(given, Mapping) else os.fsdecode(given)
    if not isinstance(given, Mapping):
        given = read_json(given) if place.lower().endswith(".json") else _sizes_in_csv(place)
    try:
        if isinstance(given.get("images"), list) and isinstance(given["images"][0], dict):
            given = {image["file_name"]: image for image in given["images"]}
        pairs = [
            (size["width"], size["height"]) if isinstance(size, Mapping) else size
            for size in given.values()
        ]
        sizes = np.array(pairs, np.float64).reshape(len(pairs), 2)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError(
            f'{place} must give each image a width and a height, like {{"a.jpg": [640, 480]}}.'
        ) from None
    names = list(map(str, given))
    if (faulty := ~((sizes > 0) & np.isfinite(sizes)).all(axis=1)).any():
        raise InputError(f"{place}: the size of {quoted(names[faulty.argmax()])} is not above 0.")
    return names, sizes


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
