"""A column whose rows differ in length."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from detscore.kernels import rows as kernel
from detscore.kernels.views import FIXED_POINT_UNITS
from detscore.tables.arrays import Bytes, Floats, Ints, Longs, Rows, Words, blank, concatenated

LONG_ROW = 12


class Ragged:
    """Row `i` is `values[starts[i]:stops[i]]`, so choosing rows moves no values."""

    def __init__(self, values: NDArray[Any], starts: Longs | Ints, stops: Longs | Ints) -> None:
        self.values = np.ascontiguousarray(values)
        self.starts = np.ascontiguousarray(starts, np.int64)
        self.stops = np.ascontiguousarray(stops, np.int64)

    @staticmethod
    def from_lengths(values: NDArray[Any], lengths: Longs | Ints) -> "Ragged":
        offsets = np.zeros(len(lengths) + 1, np.int64)
        if values.size:  # Pages that are never written cost nothing.
            np.cumsum(lengths, out=offsets[1:])
        return Ragged(values, offsets[:-1], offsets[1:])

    @classmethod
    def empty(cls, count: int, dtype: DTypeLike) -> "Ragged":
        return cls.from_lengths(np.empty(0, dtype), np.zeros(count, np.int64))

    @classmethod
    def from_rows(cls, rows: NDArray[Any]) -> "Ragged":
        """From an array of rows of one length."""
        length = rows.size // max(len(rows), 1)
        return cls.from_lengths(rows.reshape(-1), np.full(len(rows), length))

    @classmethod
    def concatenate(cls, parts: Sequence["Ragged"]) -> "Ragged":
        values = concatenated([part._values_in_order() for part in parts])
        return cls.from_lengths(values, np.concatenate([part.lengths for part in parts]))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Rows) -> "Ragged":
        return Ragged(self.values, self.starts[rows], self.stops[rows])

    @property
    def lengths(self) -> Longs:
        return self.stops - self.starts

    @property
    def arrays(self) -> tuple[NDArray[Any], Longs, Longs]:
        """The values as they are stored, the starts and the stops, for a kernel."""
        return self.values, self.starts, self.stops

    def row(self, index: int) -> NDArray[Any]:
        return self.values[self.starts[index] : self.stops[index]]

    def only(self, kept: NDArray[np.bool_]) -> "Ragged":
        """The same rows, with the others emptied."""
        return Ragged(self.values, self.starts * kept, self.stops * kept)

    def packed(self) -> NDArray[Any]:
        """A copy of the rows' values, one row after another."""
        packed = blank((int(self.lengths.sum()),), self.values.dtype)
        self.pack_into(packed.view(np.uint8))
        return packed

    def _values_in_order(self) -> NDArray[Any]:
        if len(self) and np.array_equal(self.starts[1:], self.stops[:-1]):
            return self.values[self.starts[0] : self.stops[-1]]
        return self.packed()

    def pack_into(self, room: Bytes) -> None:
        source = self.values.view(np.uint8)
        kernel.pack(source, self.starts, self.stops, self.values.itemsize, room)

    def compact(self) -> "Ragged":
        """A copy whose values are just its rows, in order."""
        return Ragged.from_lengths(self.packed(), self.lengths)

    def fold_into(self, hashes: Words) -> None:
        source = self.values.view(np.uint8)
        kernel.hash_slices(source, self.starts, self.stops, self.values.itemsize, hashes)


def copied_rows(rows: NDArray[Any]) -> Ragged:
    """From an array of rows of numbers. Long rows are held in fixed point, if that is exact."""
    if rows.dtype == np.float64 and rows.flags.c_contiguous and rows[:1].size >= LONG_ROW:
        units = blank(rows.shape, np.int32)
        if kernel.to_fixed_point(rows.reshape(-1), units.reshape(-1)):
            return FixedPointRagged(Ragged.from_rows(units))
    return Ragged.from_rows(concatenated([rows], np.float64))


def from_fixed_point(units: Ints) -> Floats:
    numbers: Floats = units / FIXED_POINT_UNITS
    return numbers


class FixedPointRagged(Ragged):
    """Floats of few decimals, held exactly in half the room: as 32-bit counts of a small unit."""

    def __init__(self, units: Ragged) -> None:
        self.units, self.starts, self.stops = units, units.starts, units.stops

    @cached_property
    def values(self) -> NDArray[Any]:  # type: ignore[override]
        return from_fixed_point(self.units.values)

    @property
    def arrays(self) -> tuple[NDArray[Any], Longs, Longs]:
        return self.units.arrays

    def __getitem__(self, rows: Rows) -> Ragged:
        return FixedPointRagged(self.units[rows])

    def row(self, index: int) -> NDArray[Any]:
        return from_fixed_point(self.units.row(index))

    def packed(self) -> NDArray[Any]:
        return from_fixed_point(self.units.packed())
