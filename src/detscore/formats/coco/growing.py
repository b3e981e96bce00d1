"""Collects the columns of successive scans without ever holding two copies."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from detscore.formats.coco.extras import JsonExtras, JsonValues, decode_json
from detscore.formats.coco.records import Records
from detscore.formats.coco.schema import OTHERS, Kind, Schema
from detscore.formats.joining.labels import Labels
from detscore.kernels.hashing import Vocabulary
from detscore.kernels.rows import to_fixed_point
from detscore.tables.arrays import Bytes, Ints, mapped
from detscore.tables.masks import Masks
from detscore.tables.ragged import NarrowRagged, Ragged, widened
from detscore.tables.sources import Source


class Buffer:
    """Bytes that are appended to. Gaps, as before a column that starts late, are zeros."""

    def __init__(self) -> None:
        self.bytes = np.empty(0, np.uint8)
        self.size = 0

    def claim(self, start: int, size: int, share_read: float) -> Bytes:
        """The next bytes to fill."""
        stop = start + size
        if stop and not len(self.bytes) and share_read < 1:
            # Room for the whole file at this rate, and a little more. Unused pages cost nothing.
            self.bytes = mapped((int(1.05 * stop / share_read),), np.uint8)
        if stop > len(self.bytes):
            self._resize(stop + stop // 8)
        self.size = stop
        return self.bytes[start:stop]

    def finish(self, size: int) -> Bytes:
        """The first `size` bytes. Spare room on the heap is given back."""
        if size > len(self.bytes) or self.bytes.flags.owndata:
            self._resize(size)
        return self.bytes[:size]

    def _resize(self, size: int) -> None:
        """In place, after the first time. New bytes are zeros."""
        self.bytes = np.require(self.bytes, requirements="O")
        self.bytes.resize(size, refcheck=False)


class GrowingColumns:
    """A column is kept in one or more buffers, each known by the field's name and its part."""

    def __init__(self, source: Source, schema: Schema) -> None:
        self.source = source
        self.schema = schema
        self.count = 0
        self.buffers: dict[tuple[str, str], Buffer] = defaultdict(Buffer)
        self.share_read = 1.0
        self.vocabularies: dict[str, Vocabulary] = {}
        self.occurring: set[str] = set()
        self.in_fixed_point = set(schema.bulky)

    def extend(self, present: Ints, columns: dict[str, Any], share_read: float) -> None:
        """`share_read` is how much of the list this completes, as far as is known."""
        self.share_read = share_read
        self._add_rows((OTHERS, "present"), present)
        self.occurring.update(columns)
        for name, column in columns.items():
            kind = self.schema.kinds.get(name)
            if kind in (Kind.NUMBER, Kind.BOX):
                self._add_rows((name, "rows"), column)
            elif kind is Kind.LABEL:
                if name not in self.vocabularies:
                    self.vocabularies[name] = Vocabulary()
                codes = np.empty(len(column), np.int32)
                self.vocabularies[name].number(column.values, column.starts, column.stops, codes)
                self._add_rows((name, "rows"), codes)
            elif kind is Kind.MASK:
                forms, sizes, characters, numbers = column
                self._add_rows((name, "forms"), forms)
                self._add_rows((name, "sizes"), sizes)
                self._add_ragged(f"{name} characters", characters)
                self._add_ragged(name, numbers)
            elif name not in self.in_fixed_point or not self._add_fixed_point(name, column):
                self._add_ragged(name, column)
        self.count += len(present)

    def finish(self) -> Records:
        columns = {name: self._column(name) for name in self.occurring - {OTHERS}}
        members = self._ragged(OTHERS, np.uint8) if self.schema.keep_others else None
        present = self._rows((OTHERS, "present"), np.int32)
        others = None if members is None else JsonExtras(members, self.source.name)
        return Records(self.source, self.schema, present, columns, others)

    def _column(self, name: str) -> Any:
        kind = self.schema.kinds[name]
        if kind is Kind.NUMBER:
            return self._rows((name, "rows"), np.float64)
        if kind is Kind.BOX:
            return self._rows((name, "rows"), np.float64, 4).reshape(-1, 4)
        if name in self.in_fixed_point:
            return NarrowRagged(self._ragged(name, np.int32))
        if kind is Kind.NUMBERS:
            return self._ragged(name, np.float64)
        if kind is Kind.TEXT:
            return JsonValues(self._ragged(name, np.uint8), self.source.name)
        if kind is Kind.LABEL:
            values = decode_json(b"[%s]" % self.vocabularies[name].joined()[:-1], self.source.name)
            return Labels(self._rows((name, "rows"), np.int32), values)
        return Masks(
            self._rows((name, "forms"), np.uint8),
            self._rows((name, "sizes"), np.int32, 2).reshape(-1, 2),
            self._ragged(f"{name} characters", np.uint8),
            self._ragged(name, np.float64),
        )

    def _add_rows(self, key: tuple[str, str], rows: NDArray[Any]) -> None:
        if len(rows):
            start = self.count * (rows.nbytes // len(rows))
            room = self.buffers[key].claim(start, rows.nbytes, self.share_read)
            room[:] = rows.reshape(-1).view(np.uint8)

    def _add_ragged(self, name: str, column: Ragged) -> None:
        lengths, buffer = column.lengths, self.buffers[name, "values"]
        # Rows that are left out read as empty.
        if size := int(lengths.sum()) * column.values.itemsize:
            self._add_rows((name, "lengths"), lengths.astype(np.int32))
            column.pack_into(buffer.claim(buffer.size, size, self.share_read))

    def _add_fixed_point(self, name: str, column: Ragged) -> bool:
        """If the numbers do not fit, it turns the column so far into floats, and adds nothing."""
        units = np.empty(column.stops.max(initial=0), np.int32)
        if to_fixed_point(column.values[: len(units)], units):
            self._add_ragged(name, Ragged(units, column.starts, column.stops))
            return True
        self.in_fixed_point.remove(name)
        buffer = self.buffers.pop((name, "values"), Buffer())
        numbers = widened(buffer.finish(buffer.size).view(np.int32))
        room = self.buffers[name, "values"].claim(0, numbers.nbytes, self.share_read)
        room[:] = numbers.view(np.uint8)
        return False

    def _rows(self, key: tuple[str, str], dtype: DTypeLike, width: int = 1) -> NDArray[Any]:
        size = self.count * width * np.dtype(dtype).itemsize
        return self.buffers.pop(key, Buffer()).finish(size).view(dtype)

    def _ragged(self, name: str, dtype: DTypeLike) -> Ragged:
        buffer = self.buffers.pop((name, "values"), Buffer())
        values = buffer.finish(buffer.size).view(dtype)
        if not values.size:
            offsets = mapped((self.count,), np.int64)
            return Ragged(values, offsets, offsets)
        return Ragged.from_lengths(values, self._rows((name, "lengths"), np.int32))
