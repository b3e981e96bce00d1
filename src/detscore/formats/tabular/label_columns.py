"""A table's column of ids or names, as codes into its distinct values."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from detscore.formats.joining.labels import Labels, numbered
from detscore.formats.tabular.buffers import (
    filled_in,
    is_text,
    is_text_dictionary,
    numbers_in,
    texts_in,
)
from detscore.kernels.rows import gather
from detscore.tables.arrays import Longs, recoded

LONGEST_INTEGER = 100
EMPTY = -(1 << 63)


def labels_in(column: pa.ChunkedArray, *, are_typed: bool) -> Labels:
    """With -1 for an empty cell.

    The values are integers and strings, and any floats that are no ids. Unless the cells
    `are_typed`, a column of numerals is one of integers.
    """
    if not len(column):
        return Labels(np.empty(0, np.int32), [])
    if fits_int64(column.type):
        return integer_labels(column.chunks, len(column))
    if is_text(column.type) or is_text_dictionary(column.type):
        codes, values = _texts(column)
        keys = [text.strip() or None for text in values]
    else:
        encoded = column.dictionary_encode().combine_chunks()
        codes = np.where(filled_in(encoded.indices), numbers_in(encoded.indices), np.int32(-1))
        keys = list(map(_key, encoded.dictionary.to_pylist()))
    known: dict[Any, int] = {}
    new = [
        -1 if key is None else known.setdefault(key, len(known))
        for key in (keys if are_typed else _as_integers(keys))
    ]
    if codes.min() < 0:
        return Labels(np.array([*new, -1], np.int32)[codes], list(known))
    return Labels(recoded(codes, np.array(new, np.int32)), list(known))


def fits_int64(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) and not pa.types.is_uint64(kind))


def integer_labels(chunks: Iterable[pa.Array], count: int) -> Labels:
    """In ascending order, as the labels' catalogs are, so that joining seldom has to renumber."""

    def marked(chunk: pa.Array) -> Longs:
        values = numbers_in(chunk).astype(np.int64, copy=False)
        return np.where(filled_in(chunk), values, EMPTY) if chunk.null_count else values

    codes, values = numbered(map(marked, chunks), count, np.int64)
    if (values[1:] > values[:-1]).all() and EMPTY not in values[:1]:
        return Labels(codes, values.tolist())
    distinct, places = np.unique(values, return_inverse=True)
    has_gaps = int(EMPTY in distinct[:1])
    gather((places - has_gaps).astype(np.int32), codes, codes)
    return Labels(codes, distinct[has_gaps:].tolist())


def _texts(column: pa.ChunkedArray) -> Labels:
    """A dictionary's entries that no row uses come back empty."""
    if is_text(column.type):
        return Labels.of_texts(list(map(texts_in, column.chunks)))
    entries = Labels.of_texts([texts_in(chunk.dictionary) for chunk in column.chunks])
    ends = np.cumsum([len(chunk.dictionary) for chunk in column.chunks])
    parts = []
    for chunk, own in zip(column.chunks, np.split(entries.codes, ends), strict=False):
        places = np.where(filled_in(chunk), numbers_in(chunk.indices), np.int64(-1))
        parts.append(np.append(own, np.int32(-1))[places])
    codes, used = np.concatenate(parts), np.zeros(len(entries.values) + 1, bool)
    used[codes] = True
    texts = zip(entries.values, used.tolist(), strict=False)
    return Labels(codes, [text if is_used else "" for text, is_used in texts])


def _key(value: Any) -> Any:
    if isinstance(value, float):
        return None if value != value else int(value) if value.is_integer() else value
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return value if isinstance(value, int) else str(value).strip() or None


def _as_integers(keys: list[Any]) -> list[Any]:
    """If all are. Not 007, which is a name; but 7.0, as pandas writes a column that has gaps."""
    numerals = [key.removesuffix(".0") for key in keys if key]
    try:
        numbers = [key and int(key[:LONGEST_INTEGER].removesuffix(".0")) for key in keys]
    except ValueError:
        return keys
    return numbers if [str(each) for each in numbers if each is not None] == numerals else keys
