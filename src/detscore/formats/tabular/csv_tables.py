"""Reads a CSV file as an Arrow table, with a row for each line after the header.

A tidy file's coordinates are parsed at once. Any other is read as text and put right, by PyArrow's
compute functions, which take long to import.
"""

import re
from itertools import compress, islice, zip_longest

import numpy as np
import pyarrow as pa

from detscore.formats.disk.csv_files import csv_head, csv_rows, padded_columns
from detscore.formats.disk.spreadsheet import INERT_PREFIX
from detscore.formats.tabular.blocks import read_csv_blocks
from detscore.formats.tabular.buffers import is_text, texts_in
from detscore.formats.tabular.roles import (
    FLAG_ROLES,
    NUMBER_ROLES,
    Pairs,
    find_roles,
    lacking,
)
from detscore.workers import Workers


def read_csv(path: str, pairs: Pairs, workers: Workers) -> tuple[pa.Table, int]:
    """The table, and the line of its first row."""
    separator, head = csv_head(path)
    rows = [list(map(str.strip, row)) for row in head]
    if not any(map(any, rows)):
        return pa.table({}), 1
    found = [find_roles(row, pairs) for row in rows]
    at = max(range(len(rows)), key=lambda at: (not lacking(found[at]), len(found[at])))
    header, roles = rows[at], found[at]
    titles = [re.sub(INERT_PREFIX, r"\1", title) for title in header]
    numeric = {title for role, title in roles.items() if role in NUMBER_ROLES}
    are_numbers = [title in numeric for title in header]
    # A flag may be a word, such as True.
    flags = {roles.get(role) for role in FLAG_ROLES}
    samples = islice(zip_longest(*rows[at:], fillvalue=""), len(header))
    are_flags = [title in flags and {*cells} <= {"", "0", "1"} for title, *cells in samples]
    typed = list(map(max, are_numbers, are_flags))
    if numeric and (columns := read_csv_blocks(path, separator, at + 1, typed, workers)):
        return pa.table(list(map(_trimmed, columns)), titles), at + 2
    from detscore.formats.tabular import csv_repairs as repairs

    columns = list(map(_trimmed, _text_columns(path, separator, at + 1, len(header), workers)))
    if roles:
        columns = repairs.without_headers(columns, header, roles)
        columns = repairs.without_missing(columns, header, roles)
    if separator != ",":
        repairs.refuse_thousands_points(path, list(compress(columns, are_numbers)), at + 2)
    return pa.table(columns, titles), at + 2


def _text_columns(
    path: str, separator: str, skipped: int, count: int, workers: Workers
) -> list[pa.ChunkedArray]:
    if columns := read_csv_blocks(path, separator, skipped, [False] * count, workers):
        return columns
    fields = padded_columns(islice(csv_rows(path), skipped, None), count, path, skipped + 1)
    return [pa.chunked_array([[cell or None for cell in cells]], pa.string()) for cells in fields]


def _trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if not is_text(cells.type) or all(map(_is_trim, cells.chunks)):
        return cells
    from detscore.formats.tabular.csv_repairs import trimmed

    return trimmed(cells)


def _is_trim(cells: pa.Array) -> bool:
    """Whether no cell can begin or end with a space or an apostrophe."""
    texts = texts_in(cells)
    texts = texts[texts.lengths > 0] if cells.null_count else texts
    ends = texts.values[np.append(texts.starts, texts.stops - 1)].view(np.int8)
    return not ((ends <= ord(" ")) | (ends == ord("'"))).any()  # All but ASCII is negative.
