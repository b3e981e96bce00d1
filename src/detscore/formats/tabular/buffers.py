"""Between Arrow's arrays and NumPy's. PyArrow's own `to_numpy` and `array` import pandas, which
takes longer than reading millions of rows does."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from detscore.tables.arrays import Bools, Longs
from detscore.tables.ragged import Ragged

POOL = pa.system_memory_pool()
"""Arrow's default takes tens of megabytes more, which NumPy cannot then reuse."""


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def is_text_dictionary(kind: pa.DataType) -> bool:
    return bool(pa.types.is_dictionary(kind)) and is_text(kind.value_type)


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def is_number_list(kind: pa.DataType) -> bool:
    return is_list(kind) and is_number(kind.value_type)


def numbers_in(array: pa.Array) -> NDArray[Any]:
    """A view. An empty cell holds any number."""
    kind = array.type
    letter = "f" if pa.types.is_floating(kind) else "i" if pa.types.is_signed_integer(kind) else "u"
    dtype = np.dtype(f"{letter}{kind.byte_width}")
    data = array.buffers()[1] if len(array) else b""
    return np.frombuffer(data, dtype, len(array), array.offset * dtype.itemsize if data else 0)


def filled_in(array: pa.Array) -> Bools:
    if array.null_count in (0, len(array)):
        return np.full(len(array), not array.null_count)
    bits = np.frombuffer(array.buffers()[0], np.uint8)[array.offset // 8 :]
    skipped = array.offset % 8
    return np.unpackbits(bits, count=skipped + len(array), bitorder="little")[skipped:].view(bool)


def has_values(array: pa.Array) -> Bools:
    """False for an empty cell or list, and for the NaN that NumPy and pandas put in one."""
    if is_list(array.type):
        return _spans(array)[1] > 0
    if not pa.types.is_floating(array.type):
        return filled_in(array)
    is_nan: Bools = np.isnan(floats_in(array))
    return ~is_nan


def floats_in(array: pa.Array) -> NDArray[Any]:
    """With NaN for an empty cell."""
    values = numbers_in(array)
    return np.where(filled_in(array), values, np.nan) if array.null_count else values


def even_rows(lists: pa.Array, width: int, fault: Callable[[int], Exception]) -> NDArray[Any]:
    """(N, width) from lists of numbers, with NaN for an empty one. Any other is a `fault`."""
    ends, lengths = _spans(lists)
    values = floats_in(lists.values[int(ends[0]) : int(ends[-1])])
    if (full := lengths == width).all():
        return values.reshape(-1, width)
    if (wrong := ~full & (lengths > 0)).any():
        raise fault(int(wrong.argmax()))
    rows = np.full((len(lists), width), np.nan)
    rows[full] = values[(ends[:-1][full] - ends[0])[:, None] + np.arange(width)]
    return rows


def _spans(lists: pa.Array) -> tuple[NDArray[Any], NDArray[Any]]:
    """The rows' bounds in `lists.values`, and their lengths."""
    if isinstance(lists, pa.FixedSizeListArray):
        ends = (lists.offset + np.arange(len(lists) + 1)) * lists.type.list_size
    else:
        ends = numbers_in(lists.offsets) if len(lists) else np.zeros(1, np.int64)
    return ends, np.diff(ends) * filled_in(lists) if lists.null_count else np.diff(ends)


def texts_in(array: pa.Array) -> Ragged:
    """A view of the bytes of strings. An empty cell has none."""
    if not len(array):
        return Ragged.empty(0, np.uint8)
    _, offsets, data = array.buffers()
    dtype = np.int64 if str(array.type).startswith("large") else np.int32
    ends = np.frombuffer(offsets, dtype, array.offset + len(array) + 1)[array.offset :]
    ends = ends.astype(np.int64, copy=False)
    texts = Ragged(np.frombuffer(data or b"", np.uint8), ends[:-1], ends[1:])
    return texts.only(filled_in(array)) if array.null_count else texts


def arrow_texts(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(texts), *map(pa.py_buffer, (ends, b"".join(encoded))))


def lists_of(rows: Ragged) -> pa.Array:
    """For floats whose rows lie end to end."""
    ends = pa.py_buffer(np.append(0, rows.stops))
    values = pa.Array.from_buffers(
        pa.float64(), len(rows.values), [None, pa.py_buffer(rows.values)]
    )
    return pa.Array.from_buffers(
        pa.large_list(values.type), len(rows), [None, ends], children=[values]
    )


def offsets_in(lists: pa.Array) -> Longs:
    """Where each row starts in `lists.flatten()`, and where the last ends."""
    lengths = lists.value_lengths()
    return np.append(0, np.cumsum(numbers_in(lengths) * filled_in(lengths), dtype=np.int64))


def rows_of(table: pa.Table, kept: Bools | slice) -> pa.Table:
    if isinstance(kept, slice):
        return table[kept]
    bits = pa.py_buffer(np.packbits(kept, bitorder="little"))
    return table.filter(pa.Array.from_buffers(pa.bool_(), len(kept), [None, bits]))
