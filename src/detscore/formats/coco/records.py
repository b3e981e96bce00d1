"""A list of COCO records as columns, whether it was scanned from JSON or given in memory."""

from typing import Any, NamedTuple

import numpy as np

from detscore.formats.coco.extras import Extras
from detscore.formats.coco.schema import SHAPE_FIELDS, Schema
from detscore.formats.joining.labels import Labels
from detscore.tables.arrays import Bools, Floats, Ints
from detscore.tables.errors import InputError
from detscore.tables.sources import Source


class Records:
    """`columns` has the fields that occur. Only rows whose bit in `present` is set are valid.

    By kind, a column is floats, (N, 4) floats, `Ragged`, `Labels`, a sequence or `Masks`.
    """

    def __init__(
        self,
        source: Source,
        schema: Schema,
        present: Ints,
        columns: dict[str, Any],
        others: Extras | None,
    ) -> None:
        self.source = source
        self.schema = schema
        self.present = present
        self.columns = columns
        self.others = others
        self._labels: dict[str, Labels] = {}
        self._in_all = int(np.bitwise_and.reduce(present))

    def __len__(self) -> int:
        return len(self.present)

    def has(self, name: str) -> Bools:
        has: Bools = self.present & self.schema.bits[name] != 0
        return has

    def all_have(self, name: str) -> bool:
        return bool(self._in_all & self.schema.bits[name])

    def require(self, name: str, advice: str = "") -> None:
        if not self.all_have(name):
            record = self.source.describe(int(self.has(name).argmin()))
            raise InputError(f"{record} has no {name}.{advice}")

    def numbers(self, name: str, default: float) -> Floats:
        if name not in self.columns:
            return np.full(len(self), default, np.float64)
        values: Floats = self.columns[name]
        return values if self.all_have(name) else np.where(self.has(name), values, default)

    def labels(self, name: str) -> Labels:
        self.require(name)
        if name not in self._labels:
            given: Labels = self.columns.get(name, Labels(np.empty(0, np.int32), []))
            self._labels[name] = given.as_keys(self.source, name)
        return self._labels[name]

    def shapes(self) -> dict[str, Any]:
        """As a table's columns. A missing box is zeros."""
        boxes = self.columns.get("bbox")
        return {
            "boxes_xywh": np.zeros((len(self), 4)) if boxes is None else boxes,
            **{shape: self.columns.get(field) for shape, field in SHAPE_FIELDS.items()},
        }


class Document(NamedTuple):
    """A bare list of records is a document with `annotations` alone."""

    name: str
    annotations: Records
    images: Records | None = None
    categories: Any = None


def wrong_value(source: Source, record: int, schema: Schema, name: str, shown: str) -> InputError:
    expected = schema.kinds[name].description
    return InputError(f"{source.describe(record)}: {name} must be {expected}, not {shown}.")
