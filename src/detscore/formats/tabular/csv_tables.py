"""Reads a CSV file as an Arrow table of text, with a row for each line after the header."""

import csv
import json
from collections.abc import Sequence
from itertools import islice, zip_longest

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from detscore.formats.disk.csv_files import MOST_TITLE_ROWS, csv_rows, separator_of
from detscore.formats.disk.files import read_bytes, read_head
from detscore.formats.disk.spreadsheet import INERT_PREFIX
from detscore.formats.tabular.roles import BOX_ROLES, VERTICES, find_roles, lacking
from detscore.tables.errors import InputError

HEAD_BYTES = 1 << 18
BLOCK_BYTES = 1 << 24
NUMERIC_ROLES = {*BOX_ROLES, *VERTICES, "score", "area"} - {"xywh", "xyxy", "cxcywh"}


def read_csv(path: str, pairs: Sequence[tuple[str, str]]) -> tuple[pa.Table, int]:
    """The table, and the line of its first row."""
    lines = read_head(path, HEAD_BYTES).splitlines()[:MOST_TITLE_ROWS]
    if not any(map(str.strip, lines)):
        return pa.table({}), 1
    separator = separator_of(lines)
    rows = [
        [cell.strip() for cell in next(csv.reader([line[: 1 << 16]], delimiter=separator), [])]
        for line in (line.replace(f'{separator} "', f'{separator}"') for line in lines)
    ]
    found = [find_roles(row, pairs) for row in rows]
    at = max(range(len(rows)), key=lambda at: (not lacking(found[at]), len(found[at])))
    header = rows[at]
    columns = None
    if separator != " " and f"{separator} " not in lines[at]:
        columns = _regular_columns(path, separator, at + 1, len(header))
    if columns is None:
        columns = _ragged_columns(path, at + 1, len(header))
    titles = _cleaned(pa.array(header)).fill_null("").to_pylist()
    columns = list(map(_cleaned, columns))
    if separator != ",":
        numeric = {title for role, title in found[at].items() if role in NUMERIC_ROLES}
        numbers = [cells for title, cells in zip(header, columns, strict=True) if title in numeric]
        _refuse_thousands_points(path, numbers, at + 2)
    return pa.table(columns, titles), at + 2


def _refuse_thousands_points(path: str, columns: Sequence[pa.Array], first_line: int) -> None:
    """Where decimals follow a comma, 1.024 is above a thousand."""
    if any(pc.any(pc.match_substring(cells, ",")).as_py() for cells in columns):
        for cells in columns:
            suspect = pc.match_substring_regex(cells, r"^-?[1-9]\d{0,2}\.\d{3}$")
            if (row := pc.index(suspect, True).as_py()) >= 0:
                raise InputError(
                    f"{path}:{first_line + row} has {cells[row]}, but other numbers have a decimal "
                    "comma. Save them without a separator of thousands."
                )


def _regular_columns(path: str, separator: str, skip: int, count: int) -> list[pa.Array] | None:
    """None unless every row has as many cells as the header."""
    data, names = read_bytes(path), list(map(str, range(count)))
    encoding = json.detect_encoding(data).removesuffix("-sig")
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=BLOCK_BYTES,
                skip_rows=skip,
                column_names=names,
                encoding=encoding,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except (pa.ArrowInvalid, UnicodeError):
        return None
    return list(table.columns)


def _ragged_columns(path: str, skip: int, count: int) -> list[pa.Array]:
    rows = islice(csv_rows(path), skip, None)
    columns = [cells[1:] for cells in zip_longest([""] * count, *rows, fillvalue="")]
    for cells in columns[count:]:
        if long := [at for at, cell in enumerate(cells) if cell.strip()]:
            raise InputError(
                f"{path}:{skip + 1 + long[0]} has more fields than the header. "
                "Put quotes around decimal commas."
            )
    return [pa.array(cells, pa.string()) for cells in columns[:count]]


def _cleaned(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_trim_whitespace(cells)
    if pc.any(pc.starts_with(cells, "'")).as_py():
        cells = pc.replace_substring_regex(cells, INERT_PREFIX, r"\1")
    filled = pc.utf8_length(cells).cast(pa.bool_())
    return cells if pc.all(filled).as_py() else pc.if_else(filled, cells, None)
