"""Reads a CSV file as an Arrow table, with a row for each line after the header.

A tidy file's coordinates are parsed at once. Any other is read as text and put right, by PyArrow's
compute functions, which take long to import.
"""

import re
from functools import reduce
from itertools import compress, islice, zip_longest
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from detscore.formats.disk.csv_files import MISSING, csv_head, csv_rows, padded_columns
from detscore.formats.disk.spreadsheet import INERT_PREFIX
from detscore.formats.tabular.blocks import read_csv_blocks
from detscore.formats.tabular.buffers import arrow_texts, is_text, texts_in
from detscore.formats.tabular.roles import (
    CLASS_ROLES,
    FLAG_ROLES,
    IMAGE_ROLES,
    NUMBER_ROLES,
    Pairs,
    Roles,
    find_roles,
    lacking,
    shape_roles,
)
from detscore.tables.errors import InputError
from detscore.workers import Workers

Columns: TypeAlias = list[pa.ChunkedArray]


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
    columns = list(map(_trimmed, _text_columns(path, separator, at + 1, len(header), workers)))
    columns = _without_missing(_without_headers(columns, header, roles), header, roles)
    if separator != ",":
        _refuse_thousands_points(path, list(compress(columns, are_numbers)), at + 2)
    return pa.table(columns, titles), at + 2


def _text_columns(path: str, separator: str, skipped: int, count: int, workers: Workers) -> Columns:
    if columns := read_csv_blocks(path, separator, skipped, [False] * count, workers):
        return columns
    fields = padded_columns(islice(csv_rows(path), skipped, None), count, path, skipped + 1)
    return [pa.chunked_array([[cell or None for cell in cells]], pa.string()) for cells in fields]


def _trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the spaces around a cell, or the apostrophe that keeps it from being a formula."""
    if not is_text(cells.type) or all(map(_is_trim, cells.chunks)):
        return cells
    import pyarrow.compute as pc

    cells = pc.utf8_trim_whitespace(cells)
    if pc.any(pc.starts_with(cells, "'")).as_py():
        cells = pc.replace_substring_regex(cells, INERT_PREFIX, r"\1")
    return _emptied(cells, pc.invert(pc.utf8_length(cells).cast(pa.bool_())))


def _is_trim(cells: pa.Array) -> bool:
    texts = texts_in(cells)
    texts = texts[texts.lengths > 0] if cells.null_count else texts
    ends = texts.values[np.append(texts.starts, texts.stops - 1)].view(np.int8)
    return not ((ends <= ord(" ")) | (ends == ord("'"))).any()  # All but ASCII is negative.


def _without_headers(columns: Columns, header: list[str], roles: Roles) -> Columns:
    """Files that were joined end to end repeat their header, perhaps after a BOM."""
    import pyarrow.compute as pc

    repeats = None
    for title in roles.values():
        same = _equal_to(columns[header.index(title)], title, f"\ufeff{title}", f'\ufeff"{title}"')
        repeats = same if repeats is None else pc.and_(repeats, same)
        if not pc.any(repeats).as_py():
            return columns
    return columns if repeats is None else [_emptied(cells, repeats) for cells in columns]


def _without_missing(columns: Columns, header: list[str], roles: Roles) -> Columns:
    """R's NA is an empty cell. But it may be a name, so a class is missing only with its shape."""
    import pyarrow.compute as pc

    places = {role: header.index(title) for role, title in roles.items()}
    columns = list(columns)
    for role in places.keys() - {*IMAGE_ROLES, *CLASS_ROLES}:
        columns[places[role]] = _emptied(cells := columns[places[role]], _equal_to(cells, MISSING))
    lacks_shape = [columns[places[role]].is_null() for role in shape_roles(roles)]
    for at in (places[role] for role in CLASS_ROLES if role in places):
        is_missing = reduce(pc.and_, lacks_shape, _equal_to(columns[at], MISSING))
        columns[at] = _emptied(columns[at], is_missing)
    return columns


def _equal_to(cells: pa.ChunkedArray, *texts: str) -> pa.ChunkedArray:
    import pyarrow.compute as pc

    return pc.is_in(cells, arrow_texts(texts))


def _emptied(cells: pa.ChunkedArray, chosen: pa.ChunkedArray) -> pa.ChunkedArray:
    import pyarrow.compute as pc

    return (
        pc.if_else(chosen, pa.nulls(1, cells.type)[0], cells) if pc.any(chosen).as_py() else cells
    )


def _refuse_thousands_points(path: str, columns: Columns, first_line: int) -> None:
    """Where decimals follow a comma, 1.024 is above a thousand."""
    import pyarrow.compute as pc

    if any(pc.any(pc.match_substring(cells, ",")).as_py() for cells in columns):
        for cells in columns:
            suspect = pc.match_substring_regex(cells, r"^-?[1-9]\d{0,2}\.\d{3}$")
            if pc.any(suspect).as_py():
                row = pc.index(suspect, True).as_py()
                raise InputError(
                    f"{path}:{first_line + row} has {cells[row]}, but other numbers have a decimal "
                    "comma. Save them without a separator of thousands."
                )
