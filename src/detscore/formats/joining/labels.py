"""Columns of ids or names, as codes into their distinct values."""

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from detscore.kernels.hashing import Vocabulary
from detscore.tables.arrays import Ints, zeroed
from detscore.tables.catalogs import Key
from detscore.tables.errors import InputError, quoted
from detscore.tables.ragged import Ragged
from detscore.tables.sources import Source

ROWS_PER_PIECE = 1 << 15


def as_key(value: object) -> Key | None:
    """3, 3.0 and NumPy's 3 are one id. None for what cannot be an id."""
    if isinstance(value, str):
        return str(value)
    if type(value) is float:  # The usual case, ahead of the slow abstract classes.
        return int(value) if value.is_integer() else None
    if isinstance(value, bool) or not isinstance(value, Real):
        item = getattr(value, "item", None)
        return as_key(item()) if item and getattr(value, "ndim", None) == 0 else None
    if isinstance(value, Integral):
        return int(value)
    return int(float(value)) if float(value).is_integer() else None


def numbered(
    parts: Iterable[NDArray[Any]], count: int, dtype: DTypeLike
) -> tuple[Ints, NDArray[Any]]:
    """The codes of flat arrays that hold `count` values in all, and the distinct values.

    Each value is told by its bytes as a `dtype`.
    """
    codes, vocabulary, done = zeroed((count,), np.int32), Vocabulary(), 0
    size = np.dtype(dtype).itemsize
    offsets = np.arange(min(count, ROWS_PER_PIECE) + 1, dtype=np.int64) * size
    for part in parts:
        for first in range(0, len(part), ROWS_PER_PIECE):
            piece = np.ascontiguousarray(part[first : first + ROWS_PER_PIECE], dtype)
            own = codes[done : (done := done + len(piece))]
            if size == np.uint64().itemsize:
                vocabulary.number_words(piece.view(np.uint64), own)
            else:
                vocabulary.number(piece.view(np.uint8), offsets[: len(piece)], offsets[1:], own)
    spellings = np.frombuffer(vocabulary.joined(), np.uint8).reshape(-1, size + 1)[:, :size]
    return codes, spellings.copy().view(dtype).ravel()


class Labels(NamedTuple):
    codes: Ints
    values: list[Any]

    @classmethod
    def of(cls, column: Sequence[Any] | NDArray[Any]) -> "Labels":
        """From a flat array, or a list of hashable values."""
        if isinstance(column, np.ndarray) and column.dtype.kind in "iufU":
            codes, distinct = numbered([column], len(column), column.dtype)
            return cls(codes, distinct.tolist())
        from detscore.kernels.python_values import number_values

        codes = np.empty(len(column), np.int32)
        return cls(codes, number_values(list(column), codes))

    @classmethod
    def of_texts(cls, parts: Sequence[Ragged]) -> "Labels":
        """From columns of UTF-8 bytes, end to end. An empty row gets the code -1."""
        codes, vocabulary, done = np.empty(sum(map(len, parts)), np.int32), Vocabulary(), 0
        values: list[str] = []
        for part in parts:
            own = codes[done : (done := done + len(part))]
            vocabulary.number(part.values, part.starts, part.stops, own)
            # Codes are given out in order, so the highest so far rises at each new text.
            fresh = np.arange(len(values), own.max(initial=-1) + 1, dtype=np.int32)
            debuts, text = part[np.maximum.accumulate(own).searchsorted(fresh)], part.values.data
            spans = zip(debuts.starts.tolist(), debuts.stops.tolist(), strict=True)
            values += [str(text[start:stop], "utf-8", "replace") for start, stop in spans]
        return cls(codes, values)

    def as_keys(self, source: Source, field: str) -> "Labels":
        """The same column with every value an int or a str, and no value twice."""
        keys = self.values
        if not set(map(type, keys)) <= {int, str}:
            keys = [as_key(value) for value in keys]
            if None in keys:
                code = keys.index(None)
                record = source.describe(int((self.codes == code).argmax()))
                shown = quoted(self.values[code])
                raise InputError(f"{record}: {field} must be an integer or a string, not {shown}.")
        if len(set(keys)) == len(keys):
            return Labels(self.codes, keys)
        merged = Labels.of(keys)
        return Labels(merged.codes[self.codes], merged.values)
