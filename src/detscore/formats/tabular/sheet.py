"""An Arrow table's columns as NumPy columns, whatever types they came in."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from detscore.formats.disk.csv_files import csv_numbers
from detscore.formats.joining.labels import Labels, as_key
from detscore.formats.tabular.buffers import (
    filled_in,
    floats_in,
    is_number,
    is_text,
    numbers_in,
    rows_of,
)
from detscore.formats.tabular.roles import Roles
from detscore.formats.tabular.row_sources import Ready, RowSource
from detscore.formats.tabular.stored import stored_facts
from detscore.tables.arrays import Bools, Floats, recoded
from detscore.tables.catalogs import Key
from detscore.tables.errors import InputError, quoted
from detscore.workers import Workers

ROWS_PER_PIECE = 1 << 15
"""Few enough that a piece's boxes stay in the cache while one side after another is filled in."""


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
        self.stored = stored_facts(table, source.name)

    def __len__(self) -> int:
        return len(self.table)

    def only(self, kept: Bools) -> "Sheet":
        source = copy(self.source)
        # Images without objects are often listed last, and then nothing need move.
        rows = slice(count) if kept[: (count := int(kept.sum()))].all() else kept
        source.rows = None if isinstance(rows, slice) else np.flatnonzero(kept)
        ready = {titles: numbers[rows] for titles, numbers in self.ready.items()}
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
        for role in filter(self.roles.__contains__, roles):
            for titles, numbers in self.ready.items():
                if self.roles[role] in titles:
                    filled |= ~np.isnan(numbers[:, titles.index(self.roles[role])])
            start = 0
            for chunk in self.table[self.roles[role]].chunks:
                given = filled_in(chunk)
                if pa.types.is_floating(chunk.type):
                    given &= ~np.isnan(numbers_in(chunk))
                filled[start : (start := start + len(chunk))] |= given
            if filled.all():
                break
        return filled

    def prepare_labels(self, *roles: str) -> None:
        """Numbers several columns at once, for `labels` to give out."""
        self.workers.map("Reading the table", self.labels, [*filter(self.roles.get, roles)])

    def labels(self, role: str) -> Labels:
        """Integers and strings in the order of their first rows, with -1 for an empty cell."""
        if role not in self._labels:
            self._labels[role] = self._numbered(role)
        return self._labels[role]

    def _numbered(self, role: str) -> Labels:
        column = self.column(role)
        if pa.types.is_nested(column.type) or pa.types.is_boolean(column.type):
            raise self.wrong(role, 0, "an integer or a string")
        if not len(self):
            return Labels(np.empty(0, np.int32), [])
        if pa.types.is_integer(column.type) and not column.null_count:
            return Labels.of_arrays(list(map(numbers_in, column.chunks)))
        encoded = column.dictionary_encode().combine_chunks()
        values = encoded.dictionary.to_pylist()
        codes = np.where(filled_in(encoded.indices), numbers_in(encoded.indices), len(values))
        keys = [_key(value) for value in values]
        if self.source.is_text and all(map(_is_integer, keys)):
            keys = [None if key is None else int(str(key).removesuffix(".0")) for key in keys]
        if faulty := [at for at, key in enumerate(keys) if isinstance(key, float)]:
            raise self.wrong(role, int((codes == faulty[0]).argmax()), "an integer or a string")
        known: dict[Any, int] = {}
        new = [-1 if key is None else known.setdefault(key, len(known)) for key in [*keys, None]]
        return Labels(
            recoded(codes.astype(np.int32, copy=False), np.array(new, np.int32)), list(known)
        )

    def numbers(self, *roles: str) -> Floats:
        """An array with a column for each role, and NaN for an empty cell."""
        if (titles := tuple(self.roles.get(role, "") for role in roles)) in self.ready:
            return self.ready[titles]
        numbers, columns = np.empty((len(self), len(roles))), list(map(self.column, roles))

        def fill(first: int) -> InputError | None:
            for side, role in enumerate(roles):
                start = first
                for chunk in columns[side].slice(first, ROWS_PER_PIECE).chunks:
                    try:
                        values = self.floats(chunk, role, start.__add__)
                    except InputError as error:  # Returned, so that the earliest is the one told.
                        return error
                    numbers[start : (start := start + len(chunk)), side] = values
            return None

        pieces = list(range(0, len(self), ROWS_PER_PIECE))
        for error in filter(None, self.workers.map("Reading the table", fill, pieces)):
            raise error
        return numbers

    def floats(self, cells: pa.Array, role: str, row_of: Callable[[int], Any]) -> NDArray[Any]:
        """With NaN for an empty cell. `row_of` gives the row that a cell belongs to."""
        try:
            cells = cells if is_number(cells.type) else _as_floats(cells)
        except pa.ArrowException:
            fields = ["" if field is None else str(field) for field in cells.to_pylist()]
            values = csv_numbers(fields)
            faulty = np.isinf(values)
            if _may_part_thousands(cells):
                faulty |= np.array(["," in field for field in fields])
            if faulty.any():
                expected = "a number" if cells.type == self.column(role).type else "numbers"
                raise self.wrong(role, int(row_of(int(faulty.argmax()))), expected) from None
            return values
        return floats_in(cells)


def _key(value: Any) -> Key | float | None:
    """None for an empty cell. A float stays one only if it cannot be an id."""
    if isinstance(value, float):
        return None if value != value else value if as_key(value) is None else int(value)
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return value if isinstance(value, int) else str(value).strip() or None


def _is_integer(key: Any) -> bool:
    """Not 007, which is a name; but 7.0, as pandas writes a column that has gaps."""
    digits = str(key).removesuffix(".0")
    bare = digits.removeprefix("-")
    return key is None or (bare.isdecimal() and len(bare) < 100 and str(int(digits)) == digits)


def _as_floats(cells: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    try:
        return cells.cast(pa.float64())
    except pa.ArrowInvalid:
        if not is_text(cells.type) or _may_part_thousands(cells):
            raise
        return pc.replace_substring(cells, ",", ".").cast(pa.float64())


def _may_part_thousands(cells: pa.Array) -> bool:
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
