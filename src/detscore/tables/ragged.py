"""A column whose rows differ in length."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from detscore.kernels.hashing import hash_slices
from detscore.kernels.rows import pack, to_fixed_point
from detscore.kernels.views import FIXED_POINT_UNITS
from detscore.tables.arrays import Bytes, Floats, Ints, Longs, Rows, Words, concatenated, zeroed
from detscore.workers import ONE_THREAD, Workers

LONG_ROW = 12  # Numbers. Poses reach it; boxes, which are needed as doubles, do not.


class Ragged:
    """Row `i` is `values[starts[i]:stops[i]]`, so choosing rows moves no values."""

    def __init__(self, values: NDArray[Any], starts: Longs | Ints, stops: Longs | Ints) -> None:
        self.values = np.ascontiguousarray(values)
        self.starts = np.ascontiguousarray(starts, np.int64)
        self.stops = np.ascontiguousarray(stops, np.int64)

    @staticmethod
    def from_lengths(values: NDArray[Any], lengths: Longs | Ints) -> "Ragged":
        offsets = np.zeros(len(lengths) + 1, np.int64)
        offsets[1:] = lengths
        np.cumsum(offsets, out=offsets)
        return Ragged(values, offsets[:-1], offsets[1:])

    @staticmethod
    def empty(count: int, dtype: DTypeLike) -> "Ragged":
        offsets = np.zeros(count, np.int64)
        return Ragged(np.empty(0, dtype), offsets, offsets)

    @staticmethod
    def from_rows(rows: NDArray[Any]) -> "Ragged":
        """From an array of rows of one length."""
        length = rows.size // max(len(rows), 1)
        return Ragged.from_lengths(rows.reshape(-1), np.full(len(rows), length))

    @staticmethod
    def concatenate(parts: Sequence["Ragged"], workers: Workers = ONE_THREAD) -> "Ragged":
        narrow = [part.stored for part in parts if isinstance(part, NarrowRagged)]
        if len(narrow) == len(parts) and len({part.values.dtype for part in narrow}) == 1:
            return NarrowRagged(Ragged.concatenate(narrow, workers))
        values = concatenated([part._in_order() for part in parts], workers=workers)
        return Ragged.from_lengths(values, np.concatenate([part.lengths for part in parts]))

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
        packed = zeroed((int(self.lengths.sum()),), self.values.dtype)
        self.pack_into(packed.view(np.uint8))
        return packed

    def _in_order(self) -> NDArray[Any]:
        """As `packed`, without the copy where the rows already follow one another."""
        if len(self) and np.array_equal(self.starts[1:], self.stops[:-1]):
            return self.values[self.starts[0] : self.stops[-1]]
        return self.packed()

    def pack_into(self, room: Bytes) -> None:
        source = self.values.view(np.uint8)
        pack(source, self.starts, self.stops, self.values.itemsize, room)

    def compact(self) -> "Ragged":
        """A copy whose values are just its rows, in order."""
        return Ragged.from_lengths(self.packed(), self.lengths)

    def fold_into(self, hashes: Words) -> None:
        source = self.values.view(np.uint8)
        hash_slices(source, self.starts, self.stops, self.values.itemsize, hashes)


class NarrowRagged(Ragged):
    """Floats held exactly in half the room: as 32-bit floats, or in fixed point as integers."""

    def __init__(self, stored: Ragged) -> None:
        self.stored, self.starts, self.stops = stored, stored.starts, stored.stops

    @cached_property
    def values(self) -> NDArray[Any]:  # type: ignore[override]
        return widened(self.stored.values)

    @property
    def arrays(self) -> tuple[NDArray[Any], Longs, Longs]:
        return self.stored.arrays

    def __getitem__(self, rows: Rows) -> Ragged:
        return NarrowRagged(self.stored[rows])

    def row(self, index: int) -> NDArray[Any]:
        return widened(self.stored.row(index))

    def packed(self) -> NDArray[Any]:
        return widened(self.stored.packed())

    def _in_order(self) -> NDArray[Any]:
        return widened(self.stored._in_order())


def widened(stored: NDArray[Any]) -> Floats:
    units = FIXED_POINT_UNITS if stored.dtype == np.int32 else 1
    numbers: Floats = np.divide(stored, units, dtype=np.float64)
    return numbers


def copied_rows(rows: NDArray[Any]) -> Ragged:
    """From an array of rows of numbers. Long rows are held narrow, where that is exact."""
    if rows[:1].size >= LONG_ROW and rows.dtype == np.float32:
        return NarrowRagged(Ragged.from_rows(concatenated([rows])))
    if rows[:1].size >= LONG_ROW and rows.dtype == np.float64:
        units = zeroed(rows.shape, np.int32)
        if to_fixed_point(rows.ravel(), units.ravel()):
            return NarrowRagged(Ragged.from_rows(units))
    return Ragged.from_rows(concatenated([rows], np.float64))
