"""The array types that the layers pass around, and the making of large arrays."""

from collections.abc import Sequence
from math import prod
from mmap import ACCESS_COPY, mmap
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from detscore.kernels.rows import gather

Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Words: TypeAlias = NDArray[np.uint64]
Floats: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = Bools | Ints | Longs | slice

HUGE_PAGES_FROM = 1 << 22  # In bytes: where NumPy starts to ask for them.


def blank(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """As `np.zeros`, without huge pages, which a virtual machine can be very slow to supply."""
    size = prod(shape) * np.dtype(dtype).itemsize
    if size < HUGE_PAGES_FROM or np.dtype(dtype).hasobject:
        return np.zeros(shape, dtype)
    try:
        return np.frombuffer(mmap(-1, size, access=ACCESS_COPY), dtype).reshape(shape)
    except OSError as error:
        raise MemoryError from error


def concatenated(parts: Sequence[NDArray[Any]], dtype: DTypeLike | None = None) -> NDArray[Any]:
    """Always a copy, even of one part."""
    dtype = np.result_type(*{part.dtype for part in parts}) if dtype is None else dtype
    whole = blank((sum(map(len, parts)), *parts[0].shape[1:]), dtype)
    return np.concatenate(parts, out=whole, casting="unsafe")


def recoded(codes: Ints, table: Ints) -> Ints:
    """`table[codes]` for codes of 0 or more, without a copy where that changes nothing."""
    if (table == np.arange(len(table))).all():
        return codes
    gathered = blank(codes.shape, np.int32)
    gather(table, codes, gathered)
    return gathered
