"""Collects the columns of successive scans without ever holding two copies."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from detscore.formats.coco.extras import JsonExtras, JsonValues, decode_json
from detscore.formats.coco.records import Records, fixed_boxes
from detscore.formats.coco.schema import OTHERS, Kind, Schema
from detscore.formats.labels import Labels
from detscore.kernels.rows import Vocabulary
from detscore.tables.arrays import Ints
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged
from detscore.tables.sources import Source


class GrowingColumns:
    """Columns are bytearrays, which grow in place. One that starts late is filled with zeros."""

    def __init__(self, source: Source, schema: Schema) -> None:
        self.source = source
        self.schema = schema
        self.count = 0
        self.buffers: dict[tuple[str, str], bytearray] = {}
        self.vocabularies: dict[str, Vocabulary] = {}
        self.occurring: set[str] = set()

    def extend(self, present: Ints, columns: dict[str, Any]) -> None:
        self._add_rows((OTHERS, "present"), present)
        self.occurring.update(columns)
        for name, column in columns.items():
            kind = self.schema.kinds.get(name)
            if kind is Kind.NUMBER:
                self._add_rows((name, "rows"), column)
            elif kind is Kind.BOX:
                boxes = fixed_boxes(column, self.source, self.schema, self.count)
                self._add_rows((name, "rows"), boxes)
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
            else:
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

    def _buffer(self, key: tuple[str, str], size: int = 0) -> bytearray:
        buffer = self.buffers.setdefault(key, bytearray())
        buffer += bytes(max(size - len(buffer), 0))
        return buffer

    def _add_rows(self, key: tuple[str, str], rows: NDArray[Any]) -> None:
        if len(rows):
            buffer = self._buffer(key, self.count * (rows.nbytes // len(rows)))
            buffer += rows.data

    def _add_ragged(self, name: str, compact: Ragged) -> None:
        self._add_rows((name, "lengths"), compact.lengths.astype(np.int32))
        buffer = self._buffer((name, "values"))
        buffer += compact.values.data

    def _rows(self, key: tuple[str, str], dtype: DTypeLike, width: int = 1) -> NDArray[Any]:
        return np.frombuffer(
            self._buffer(key, self.count * width * np.dtype(dtype).itemsize), dtype
        )

    def _ragged(self, name: str, dtype: DTypeLike) -> Ragged:
        values = np.frombuffer(self._buffer((name, "values")), dtype)
        return Ragged.from_lengths(values, self._rows((name, "lengths"), np.int32))
