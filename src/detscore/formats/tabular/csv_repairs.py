"""Puts right the text columns of a CSV file that is not tidy."""

from functools import reduce
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from detscore.formats.disk.csv_files import MISSING
from detscore.formats.disk.spreadsheet import INERT_PREFIX
from detscore.formats.tabular.buffers import arrow_texts
from detscore.formats.tabular.roles import CLASS_ROLES, IMAGE_ROLES, Roles, shape_roles
from detscore.tables.errors import InputError

Columns: TypeAlias = list[pa.ChunkedArray]


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the spaces around a cell, or the apostrophe that keeps it from being a formula."""
    cells = pc.utf8_trim_whitespace(cells)
    if pc.any(pc.starts_with(cells, "'")).as_py():
        cells = pc.replace_substring_regex(cells, INERT_PREFIX, r"\1")
    return _emptied(cells, _equal_to(cells, ""))


def without_headers(columns: Columns, header: list[str], roles: Roles) -> Columns:
    """Files that were joined end to end repeat their header, perhaps after a BOM."""
    repeats = reduce(
        pc.and_,
        (
            _equal_to(columns[header.index(title)], title, f"\ufeff{title}", f'\ufeff"{title}"')
            for title in roles.values()
        ),
    )
    return [_emptied(cells, repeats) for cells in columns]


def without_missing(columns: Columns, header: list[str], roles: Roles) -> Columns:
    """R's NA is an empty cell. But it may be a name, so a class is missing only with its shape."""
    places = {role: header.index(title) for role, title in roles.items()}
    columns = list(columns)
    for role in places.keys() - {*IMAGE_ROLES, *CLASS_ROLES}:
        columns[places[role]] = _emptied(cells := columns[places[role]], _equal_to(cells, MISSING))
    lacks_shape = [columns[places[role]].is_null() for role in shape_roles(roles)]
    for at in (places[role] for role in CLASS_ROLES if role in places):
        is_missing = reduce(pc.and_, lacks_shape, _equal_to(columns[at], MISSING))
        columns[at] = _emptied(columns[at], is_missing)
    return columns


def refuse_thousands_points(path: str, columns: Columns, first_line: int) -> None:
    """Where decimals follow a comma, 1.024 is above a thousand."""
    if any(pc.any(pc.match_substring(cells, ",")).as_py() for cells in columns):
        for cells in columns:
            suspect = pc.match_substring_regex(cells, r"^-?[1-9]\d{0,2}\.\d{3}$")
            if pc.any(suspect).as_py():
                row = pc.index(suspect, True).as_py()
                raise InputError(
                    f"{path}:{first_line + row} has {cells[row]}, but other numbers have a decimal "
                    "comma. Save them without a separator of thousands."
                )


def _equal_to(cells: pa.ChunkedArray, *texts: str) -> pa.ChunkedArray:
    return pc.is_in(cells, arrow_texts(texts))


def _emptied(cells: pa.ChunkedArray, chosen: pa.ChunkedArray) -> pa.ChunkedArray:
    empty = pa.nulls(1, cells.type)[0]
    return pc.if_else(chosen, empty, cells) if pc.any(chosen).as_py() else cells
