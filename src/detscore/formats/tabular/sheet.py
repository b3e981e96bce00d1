"""An Arrow table's columns as NumPy columns, whatever types they came in."""

import json
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detscore.formats.coco.in_memory import records_in_memory
from detscore.formats.coco.schema import Kind, Schema
from detscore.formats.csv_files import csv_numbers
from detscore.formats.keys import as_number
from detscore.formats.labels import Labels, as_key
from detscore.formats.tabular.roles import Roles
from detscore.formats.tabular.stored import stored_facts
from detscore.kernels.views import POLYGONS, RUN_LIST, RUN_STRING
from detscore.tables.arrays import Bools, Floats, Ints, Longs, recoded
from detscore.tables.catalogs import Attributes, Key
from detscore.tables.errors import InputError, quoted
from detscore.tables.masks import Masks, whole_sizes
from detscore.tables.ragged import Ragged
from detscore.tables.sources import Source


class NumberedLines(Source):
    def __init__(self, name: str, first_line: int) -> None:
        super().__init__(name, "CSV")
        self.first_line = first_line

    def describe(self, record: int) -> str:
        return f"{self.name}:{self.first_line + record}"


class RowSource(Source):
    """The rows of `listing` that hold a shape. `is_text`: its cells have no types of their own."""

    is_table = True

    def __init__(self, listing: Source, *, is_text: bool = False) -> None:
        super().__init__(listing.name, listing.format)
        self.listing = listing
        self.is_text = is_text
        self.rows: Longs | None = None
        self.ids: Sequence[Any] | None = None
        self.others: Attributes = {}

    def describe(self, record: int) -> str:
        return self.listing.describe(record if self.rows is None else int(self.rows[record]))

    def key(self, record: int) -> Key:
        key = None if self.ids is None else self.ids[record].as_py()
        return self.describe(record) if key is None else as_number(str(key).removesuffix(".0"))

    @property
    def attributes(self) -> Attributes:
        return self.others


class Sheet:
    """Columns are asked for by role. One that is absent reads as empty."""

    def __init__(self, table: pa.Table, roles: Roles, source: RowSource) -> None:
        self.table = table
        self.roles = roles
        self.source = source
        self.stored = stored_facts(table, source.name)

    def __len__(self) -> int:
        return len(self.table)

    def only(self, kept: Bools) -> "Sheet":
        source = copy(self.source)
        source.rows = np.flatnonzero(kept)
        return Sheet(self.table.filter(kept), self.roles, source)

    def refuse(self, faulty: Bools, problem: str) -> None:
        if faulty.any():
            raise InputError(f"{self.source.describe(int(faulty.argmax()))} {problem}")

    def filled(self, *roles: str) -> Bools:
        """Whether each row has a value in any of these columns."""
        filled = np.zeros(len(self), bool)
        for column in [self.table[self.roles[role]] for role in roles if role in self.roles]:
            is_float = pa.types.is_floating(column.type)
            if not (column.null_count or is_float):
                return ~np.zeros(len(self), bool)
            filled |= ~column.is_null(nan_is_null=is_float).to_numpy()
            if filled.all():
                break
        return filled

    def labels(self, role: str) -> Labels:
        """Integers and strings in the order of their first rows, with -1 for an empty cell."""
        column = self._column(role)
        if pa.types.is_nested(column.type) or pa.types.is_boolean(column.type):
            raise self._wrong(role, 0, "an integer or a string")
        if pa.types.is_integer(column.type) and not column.null_count:
            return Labels.of(column.to_numpy())
        encoded = column.dictionary_encode().combine_chunks()
        values = encoded.dictionary.to_pylist()
        indices = encoded.indices.fill_null(len(values)) if encoded.null_count else encoded.indices
        codes: Ints = indices.to_numpy(zero_copy_only=False, writable=True)
        keys = [_key(value) for value in values]
        if self.source.is_text and all(map(_is_integer, keys)):
            keys = [None if key is None else int(str(key).removesuffix(".0")) for key in keys]
        if faulty := [at for at, key in enumerate(keys) if isinstance(key, float)]:
            raise self._wrong(role, int((codes == faulty[0]).argmax()), "an integer or a string")
        known: dict[Any, int] = {}
        new = [-1 if key is None else known.setdefault(key, len(known)) for key in [*keys, None]]
        return Labels(recoded(codes, np.array(new, np.int32)), list(known))

    def numbers(self, *roles: str) -> Floats:
        """A new array with a column for each role, and NaN for an empty cell."""
        numbers = np.empty((len(self), len(roles)))
        for at, role in enumerate(roles):
            self._fill(numbers[:, at], self._column(role), role)
        return numbers

    def lists(self, role: str) -> Ragged:
        """Each row's numbers, from lists of any depth or from text like `[1, 2]`."""
        column = self._column(role).combine_chunks()
        if _is_text(column.type):
            spaced = pc.replace_substring_regex(column, r"[][(),;\s]+", " ")
            trimmed = pc.utf8_trim_whitespace(spaced)
            column = pc.split_pattern(pc.if_else(pc.equal(trimmed, ""), None, trimmed), " ")
        return self._ragged(column, role)

    def fixed_lists(self, role: str, width: int) -> Floats:
        """(N, width), with NaN for an empty cell."""
        lists = self.lists(role)
        full = lists.lengths == width
        if full.all():
            return lists.values.reshape(-1, width)
        if (wrong := ~full & (lists.lengths > 0)).any():
            raise self._wrong(role, int(wrong.argmax()), f"{width} numbers")
        numbers = np.full((len(self), width), np.nan)
        numbers[full] = lists.values.reshape(-1, width)
        return numbers

    def masks(self) -> Masks:
        """From polygons, run lengths with `size` and `counts`, or the JSON text of either."""
        role = "segmentation" if "segmentation" in self.roles else "counts"
        column = self._column(role).combine_chunks()
        if pa.types.is_struct(column.type):
            parts = dict(zip([field.name for field in column.type], column.flatten(), strict=True))
        elif _is_list(column.type):
            parts = {"counts" if role == "counts" else "polygons": column}
        elif role == "segmentation" and _is_json(column):
            return self._masks_from_json(column)
        else:
            parts = {"counts": column}
        blank = Masks.none(len(self))
        forms, characters, numbers = blank.forms, blank.characters, blank.numbers
        for name in parts.keys() & {"counts", "runs", "polygons"}:
            part = parts[name]
            given = part.is_valid().to_numpy(zero_copy_only=False)
            if not given.any():
                continue
            if name == "polygons":
                forms[given], numbers = POLYGONS, _either(numbers, self._polygons(part, role))
            elif _is_list(part.type):
                forms[given], numbers = RUN_LIST, _either(numbers, self._ragged(part, role))
            elif _is_text(part.type) or "binary" in str(part.type):
                forms[given], characters = RUN_STRING, _characters(part)
            else:
                raise self._wrong(role, int(given.argmax()), Kind.MASK.description)
        sizes = self.numbers("image_height", "image_width")
        if "size" in parts:
            stated = self._ragged(parts["size"], role)
            whole = stated.lengths == 2
            sizes[whole] = stated[whole].packed().reshape(-1, 2)
        sizes[forms < RUN_LIST] = 0
        return Masks(forms, whole_sizes(sizes), characters, numbers)

    def _column(self, role: str) -> pa.ChunkedArray:
        if role not in self.roles:
            return pa.chunked_array([pa.nulls(len(self), pa.float64())])
        column = self.table[self.roles[role]]
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if pa.types.is_null(column.type) or pa.types.is_string_view(column.type):
            return column.cast(pa.large_string())
        return column

    def _wrong(self, role: str, row: int, expected: str) -> InputError:
        title = self.roles[role]
        shown = quoted(self.table[title][row].as_py()) if len(self) else self.table[title].type
        return InputError(f"{self.source.describe(row)}: {title} must be {expected}, not {shown}.")

    def _fill(self, out: Floats, column: Any, role: str, stops: Longs | None = None) -> None:
        """`stops` says where each row ends, if rows have several numbers."""
        try:
            start = 0
            for chunk in getattr(column, "chunks", [column]):
                if not (pa.types.is_integer(chunk.type) or pa.types.is_floating(chunk.type)):
                    chunk = _as_floats(chunk)
                out[start : start + len(chunk)] = chunk.to_numpy(zero_copy_only=False)
                start += len(chunk)
        except pa.ArrowException:
            fields = ["" if field is None else str(field) for field in column.to_pylist()]
            out[:] = csv_numbers(fields)
            faulty = np.isinf(out)
            if any("." in field for field in fields):
                # Beside decimal points, a comma may as well part the thousands.
                faulty |= np.array(["," in field for field in fields])
            if faulty.any():
                at = int(faulty.argmax())
                row = at if stops is None else int(np.searchsorted(stops, at, "right"))
                raise self._wrong(role, row, "a number" if stops is None else "numbers") from None

    def _ragged(self, column: pa.Array, role: str) -> Ragged:
        if not _is_list(column.type):
            if column.null_count < len(column):
                raise self._wrong(role, pc.index(column.is_valid(), True).as_py(), "a list")
            return Ragged.empty(len(column), np.float64)
        offsets = np.arange(len(column) + 1)
        while _is_list(column.type):
            offsets, column = _offsets(column)[offsets], column.flatten()
        values = np.empty(len(column))
        self._fill(values, column, role, offsets[1:])
        return Ragged(values, offsets[:-1], offsets[1:])

    def _polygons(self, column: pa.Array, role: str) -> Ragged:
        """Each polygon after its length. A row holds a list of them, or one as numbers or pairs."""
        rows = self._ragged(column, role)
        inner = _offsets(column.flatten()) if _is_list(column.type.value_type) else None
        if inner is None or (np.diff(inner) == 2).all():
            counts = (rows.lengths > 0).astype(np.int64)
            starts, lengths = rows.starts[counts > 0], rows.lengths[counts > 0]
        else:
            polygons = self._ragged(column.flatten(), role)
            counts, starts, lengths = np.diff(_offsets(column)), polygons.starts, polygons.lengths
        return Ragged.from_lengths(np.insert(rows.values, starts, lengths), rows.lengths + counts)

    def _masks_from_json(self, column: pa.Array) -> Masks:
        values = []
        for row, text in enumerate(column.to_pylist()):
            try:
                # pandas writes a dict as Python spells it, and run lengths hold no quotes.
                values.append(json.loads((text or "null").replace(": b'", ": '").replace("'", '"')))
            except (ValueError, RecursionError):
                raise self._wrong("segmentation", row, Kind.MASK.description) from None
        schema = Schema({"segmentation": Kind.MASK}, keep_others=False)
        masks: Masks = records_in_memory({"segmentation": values}, self.source, schema).columns[
            "segmentation"
        ]
        return masks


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


def _as_floats(column: pa.Array) -> pa.Array:
    try:
        return column.cast(pa.float64())
    except pa.ArrowInvalid:
        if not _is_text(column.type) or pc.any(pc.match_substring(column, ".")).as_py():
            raise
        return pc.replace_substring(column, ",", ".").cast(pa.float64())


def _is_text(kind: pa.DataType) -> bool:
    return "string" in str(kind) and not pa.types.is_nested(kind)


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _is_json(column: pa.Array) -> bool:
    """Compressed run lengths may hold a bracket, but never a comma."""
    return _is_text(column.type) and bool(
        pc.any(pc.match_substring_regex(column, r",|^\[+\]+$")).as_py()
    )


def _offsets(lists: pa.Array) -> Longs:
    lengths = pc.list_value_length(lists)
    lengths = lengths.fill_null(0) if lengths.null_count else lengths
    return np.concatenate([[0], np.cumsum(lengths.to_numpy(), dtype=np.int64)])


def _characters(column: pa.Array) -> Ragged:
    column = column.cast(pa.large_binary())
    _, offsets, data = column.buffers()
    ends = np.frombuffer(offsets, np.int64)[column.offset :][: len(column) + 1]
    return Ragged(np.frombuffer(data, np.uint8), ends[:-1], ends[1:]).compact()


def _either(first: Ragged, second: Ragged) -> Ragged:
    """Each row of the second, or of the first where that is empty."""
    if not len(first.values):
        return second
    rows = np.arange(len(first)) + len(first) * (second.lengths > 0)
    return Ragged.concatenate([first, second])[rows].compact()
