"""An Arrow table's columns as NumPy columns, whatever types they came in."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from detscore.formats.disk.csv_files import csv_numbers
from detscore.formats.joining.labels import Labels
from detscore.formats.tabular.buffers import (
    floats_in,
    has_values,
    is_number,
    is_text,
    is_text_dictionary,
    rows_of,
)
from detscore.formats.tabular.label_columns import labels_in
from detscore.formats.tabular.ready import Ready
from detscore.formats.tabular.roles import BOX_PREFIXES, Pairs, Roles, find_roles, lacking, plain
from detscore.formats.tabular.row_sources import RowSource
from detscore.formats.tabular.stored import stored_facts
from detscore.tables.arrays import Bools, Floats, Longs, zeroed
from detscore.tables.errors import InputError, listed, quoted
from detscore.workers import Workers

ROWS_PER_PIECE = 1 << 15
"""Few enough that a piece's boxes stay in the cache while one side after another is filled in."""
FLATTENED = (*BOX_PREFIXES, "attributes")
"""A struct of such a name stands for its fields."""


class Sheet:
    """Columns are asked for by role. One that is absent reads as empty."""

    def __init__(
        self, table: pa.Table, roles: Roles, source: RowSource, workers: Workers, ready: Ready
    ) -> None:
        self.table = table
        self.roles = roles
        self.source = source
        self.workers = workers
        self.ready = ready
        self._labels: dict[str, Labels] = {}
        self._parts_thousands: dict[str, bool] = {}
        self.stored = stored_facts(table, source.name)

    @classmethod
    def of(
        cls, table: pa.Table, source: RowSource, pairs: Pairs, workers: Workers, ready: Ready
    ) -> "Sheet":
        """Refuses a table whose columns do not make shapes."""
        for at, field in reversed(list(enumerate(table.schema))):
            if pa.types.is_struct(field.type) and plain(field.name) in FLATTENED:
                parts, table = table.select([at]).flatten(), table.remove_column(at)
                for title, column in zip(parts.column_names, parts.columns, strict=True):
                    table = table.append_column(title, column)
        titles = source.titles = table.column_names
        roles = find_roles(titles, pairs)
        if problem := lacking(roles):
            raise InputError(
                f"{source.name} has no column for {problem}. It has {listed(titles, 20) or 'none'}."
            )
        if twice := [title for title in roles.values() if titles.count(title) > 1]:
            raise InputError(f"{source.name} has more than one column called {quoted(twice[0])}.")
        return cls(table, roles, source, workers, ready)

    def __len__(self) -> int:
        return len(self.table)

    def only(self, rows: Bools | slice) -> "Sheet":
        """A slice starts at the first row."""
        source = copy(self.source)
        source.rows = None if isinstance(rows, slice) else np.flatnonzero(rows)
        ready = self.ready.only(rows)
        return Sheet(rows_of(self.table, rows), self.roles, source, self.workers, ready)

    def refuse(self, faulty: Bools, problem: str) -> None:
        if faulty.any():
            raise InputError(f"{self.source.describe(int(faulty.argmax()))} {problem}")

    def wrong(self, role: str, row: int, expected: str) -> InputError:
        title = self.roles[role]
        shown = quoted(self.table[title][row].as_py()) if len(self) else self.table[title].type
        return InputError(f"{self.source.describe(row)}: {title} must be {expected}, not {shown}.")

    def column(self, role: str) -> pa.ChunkedArray:
        if role not in self.roles:
            return pa.chunked_array([pa.nulls(len(self), pa.float64())])
        column = self.table[self.roles[role]]
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if pa.types.is_null(column.type) or pa.types.is_string_view(column.type):
            return column.cast(pa.large_string())
        return column

    def filled(self, *roles: str) -> Bools:
        """Whether each row has a value in any of these columns."""
        filled = np.zeros(len(self), bool)
        rows: Longs | slice = slice(None)
        for title in filter(None, map(self.roles.get, roles)):
            if (given := self.ready.filled(title, rows)) is None:
                chunks = map(has_values, self.table[title].chunks)
                given = np.concatenate([np.empty(0, bool), *chunks])[rows]
            if given.all() and len(given) == len(self):
                return given
            filled[rows] = given
            if not len(rows := np.flatnonzero(~filled)):
                break
        return filled

    def prepare_labels(self, *roles: str) -> None:
        """Numbers several columns at once, for `labels` to give out."""
        self.workers.map("Reading the table", self.labels, [*filter(self.roles.get, roles)])

    def labels(self, role: str) -> Labels:
        """Integers and strings, with -1 for an empty cell."""
        if role not in self._labels:
            self._labels[role] = self._numbered(role)
        return self._labels[role]

    def _numbered(self, role: str) -> Labels:
        if ready := self.ready.labels.get(self.roles[role]):
            return ready
        column = self.table[self.roles[role]]
        column = column if is_text_dictionary(column.type) else self.column(role)
        if pa.types.is_nested(column.type) or pa.types.is_boolean(column.type):
            raise self.wrong(role, 0, "an integer or a string")
        labels = labels_in(column, are_typed=not self.source.is_text)
        if float in map(type, labels.values):
            code = list(map(type, labels.values)).index(float)
            raise self.wrong(role, int((labels.codes == code).argmax()), "an integer or a string")
        return labels

    def numbers(self, *roles: str) -> Floats:
        """An array with a column for each role, and NaN for an empty cell."""
        if (titles := tuple(self.roles.get(role, "") for role in roles)) in self.ready.numbers:
            return self.ready.numbers[titles]
        if not any(titles):
            return np.full((len(self), len(roles)), np.nan)
        numbers, columns = zeroed((len(self), len(roles))), list(map(self.column, roles))

        def fill(first: int) -> None:
            for side, role in enumerate(roles):
                start = first
                for chunk in columns[side].slice(first, ROWS_PER_PIECE).chunks:
                    values = self.floats(chunk, role, start.__add__)
                    numbers[start : (start := start + len(chunk)), side] = values

        self.workers.map("Reading the table", fill, list(range(0, len(self), ROWS_PER_PIECE)))
        return numbers

    def flags(self, role: str) -> Bools:
        """Open Images has -1 for unknown."""
        flags, start = np.zeros(len(self), bool), 0
        for chunk in self.column(role).chunks if role in self.roles else ():
            flags[start : start + len(chunk)] = self.floats(chunk, role, start.__add__) > 0
            start += len(chunk)
        return flags

    def floats(self, cells: pa.Array, role: str, row_of: Callable[[int], Any]) -> NDArray[Any]:
        """With NaN for an empty cell. `row_of` gives the row that a cell belongs to."""
        if is_number(cells.type):
            return floats_in(cells)
        with suppress(pa.ArrowException):
            return floats_in(cells.cast(pa.float64()))
        is_column = cells.type == self.column(role).type
        if role not in self._parts_thousands:
            whole = self.column(role) if is_column else cells
            self._parts_thousands[role] = _may_part_thousands(whole)
        if is_text(cells.type) and not self._parts_thousands[role]:
            import pyarrow.compute as pc

            with suppress(pa.ArrowException):
                return floats_in(pc.replace_substring(cells, ",", ".").cast(pa.float64()))
        fields = ["" if field is None else str(field) for field in cells.to_pylist()]
        values = csv_numbers(fields)
        faulty = np.isinf(values)
        if self._parts_thousands[role]:
            faulty |= np.array(["," in field for field in fields])
        if faulty.any():
            expected = "a number" if is_column else "numbers"
            raise self.wrong(role, int(row_of(int(faulty.argmax()))), expected)
        return values


def _may_part_thousands(cells: pa.Array | pa.ChunkedArray) -> bool:
    """Whether commas stand beside decimal points, or only as in 1,024, or 120,000 among others."""
    import pyarrow.compute as pc

    if not is_text(cells.type):
        return False
    points, commas, few_thousands, thousands = (
        pc.sum(pc.match_substring_regex(cells, pattern)).as_py() or 0
        for pattern in (r"\.", ",", r"^-?[1-9],\d{3}$", r"^-?[1-9]\d{0,2}(,\d{3})+$")
    )
    half = (len(cells) - cells.null_count) / 2
    return bool(points or commas == few_thousands or commas == thousands <= half)
