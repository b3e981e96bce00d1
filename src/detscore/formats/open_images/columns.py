"""One of Open Images' CSV files, as columns."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from detscore.formats.disk.csv_files import MISSING, csv_head, csv_numbers, csv_rows, padded_columns
from detscore.formats.joining.labels import Labels
from detscore.tables.arrays import Bools, Floats, Ints, concatenated
from detscore.tables.errors import InputError
from detscore.workers import Workers

CORNERS = ("xmin", "ymin", "xmax", "ymax")
NAMES = ("imageid", "labelname")
NUMBERS = (*CORNERS, "score", "confidence", "isgroupof", "difficult")
SYNONYMS = {
    "image": "imageid", "filename": "imageid", "label": "labelname", "class": "labelname",
    "conf": "score", "confidenceimagelabel": "confidence",
}  # fmt: skip
ROWS_PER_PIECE = 1 << 14
LARGE_FILE_BYTES = 1 << 20
"""Below this, the csv module is done before PyArrow would be imported."""


class CsvColumns(NamedTuple):
    """The rows that name an image."""

    path: str
    lines: Ints
    image: Ints
    label: Ints
    """-1 where there is none."""
    numbers: dict[str, Floats]
    """NaN where a field is empty."""

    def column(self, name: str) -> Floats:
        return self.numbers[name] if name in self.numbers else np.full(len(self.lines), np.nan)

    def refuse(self, faulty: Bools, problem: str) -> None:
        if faulty.any():
            raise InputError(f"{self.path}:{self.lines[faulty.argmax()]} {problem}")


def read_columns(
    path: str, needed: Sequence[str], catalogs: Sequence[dict[str, int]], workers: Workers
) -> CsvColumns:
    """Numbers the images and the classes that are new to their two `catalogs`."""
    separator, head = csv_head(path)
    headers = [list(map(_column_name, row)) for row in head]
    at = next((at for at, names in enumerate(headers) if {*NAMES, *needed} <= {*names}), None)
    if at is None:
        raise InputError(
            f"{path} needs a header with the columns ImageID, LabelName, {', '.join(needed)}."
        )
    header = headers[at]
    used = [*NAMES, *(name for name in NUMBERS if name in header)]
    places = list(map(header.index, used))
    pieces = _parsed_by_arrow(path, separator, at + 1, len(header), places, workers)
    parts: list[list[Any]] = [
        [*map(_numbered, piece, catalogs), *piece[2:]]
        for piece in pieces or _parsed_by_python(path, at + 1, head[at], places)
    ]
    image, label, *numbers = parts[0] if pieces else map(np.concatenate, zip(*parts, strict=True))
    lines = np.arange(at + 2, at + 2 + len(image), dtype=np.int32)
    whole = CsvColumns(path, lines, image, label, dict(zip(used[2:], numbers, strict=True)))
    for name, values in whole.numbers.items():
        whole.refuse(np.isinf(values), f"has no number as its {name}.")
    whole.refuse((image < 0) & (label >= 0), "has no image.")
    if (kept := image >= 0).all():
        return whole
    chosen = {name: values[kept] for name, values in whole.numbers.items()}
    return CsvColumns(path, lines[kept], image[kept], label[kept], chosen)


def _column_name(title: str) -> str:
    name = "".join(filter(str.isalpha, title.lower()))
    return SYNONYMS.get(name, name)


def _numbered(given: Labels, catalog: dict[str, int]) -> Ints:
    names = map(str.strip, given.values)
    codes = [catalog.setdefault(name, len(catalog)) if name else -1 for name in names]
    return np.array([*codes, -1], np.int32)[given.codes]


def _parsed_by_arrow(
    path: str, separator: str, skipped: int, width: int, places: list[int], workers: Workers
) -> list[list[Any]]:
    """As one piece: the names, then the numbers. Nothing, unless the file is large and tidy."""
    if Path(path).stat().st_size < LARGE_FILE_BYTES or not find_spec("pyarrow"):
        return []
    from detscore.formats.tabular.blocks import read_csv_blocks
    from detscore.formats.tabular.buffers import floats_in, texts_in

    are_numbers = [at in places[2:] for at in range(width)]
    if not (columns := read_csv_blocks(path, separator, skipped, are_numbers, workers)):
        return []

    def converted(at: int) -> Any:
        chunks, columns[at] = columns[at].chunks, None
        if are_numbers[at]:
            return concatenated([np.empty(0), *map(floats_in, chunks)])
        return Labels.of_texts(list(map(texts_in, chunks)))

    return [workers.map("Reading CSV", converted, places)]


def _parsed_by_python(
    path: str, skipped: int, titles: list[str], places: list[int]
) -> Iterator[list[Any]]:
    """In pieces, the last of them empty."""
    rows, line, piece = islice(csv_rows(path), skipped, None), skipped, [titles]
    while piece:
        # Files that were joined end to end repeat their header, perhaps after a BOM.
        piece = [[] if row[1:] == titles[1:] else row for row in islice(rows, ROWS_PER_PIECE)]
        fields = padded_columns(piece, len(titles), path, line + 1)
        image, label, *numbers = (fields[at] for at in places)
        if MISSING in label:  # It may be a name, unless the row has no number either.
            rest = zip(label, numbers[0], strict=True)
            label = ["" if name == MISSING == first else name for name, first in rest]
        yield [Labels.of(image), Labels.of(label), *map(csv_numbers, numbers)]
        line += len(piece)
