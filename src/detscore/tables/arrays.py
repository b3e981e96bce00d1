"""The array types that the layers pass around, and the making of large arrays.

The first write to a page costs more than most work on it, so it matters where an array's pages come
from. `zeroed` is the usual choice, `mapped` is for room that may stay unused, and `scattered` for
arrays that are read in no order.
"""

from collections.abc import Sequence
from itertools import accumulate
from math import prod
from mmap import ACCESS_COPY, mmap
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from detscore.kernels.rows import gather, interleave
from detscore.workers import ONE_THREAD, Workers

Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Words: TypeAlias = NDArray[np.uint64]
Floats: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = Bools | Ints | Longs | slice

BOX_SIDES = 4
BYTES_PER_PIECE = 1 << 21
HUGE_PAGES_FROM = 1 << 22  # In bytes: where NumPy starts to ask for them.


def mapped(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Zeros in pages of their own, which cost nothing until written and go back when freed."""
    count = prod(shape)
    try:
        pages = mmap(-1, count * np.dtype(dtype).itemsize or 1, access=ACCESS_COPY)
    except OSError as error:
        raise MemoryError from error
    return np.frombuffer(pages, dtype, count).reshape(shape)


def zeroed(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """As `np.zeros`, without huge pages, which a virtual machine can be very slow to supply."""
    kind = np.dtype(dtype)
    is_small = prod(shape) * kind.itemsize < HUGE_PAGES_FROM
    return np.zeros(shape, kind) if is_small or kind.hasobject else mapped(shape, kind)


def scattered(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """As `np.empty`. Only if it is vast do huge pages repay their cost."""
    is_vast = prod(shape) * np.dtype(dtype).itemsize > 2 * HUGE_PAGES_FROM
    return np.empty(shape, dtype) if is_vast else zeroed(shape, dtype)


def concatenated(
    parts: Sequence[NDArray[Any]], dtype: DTypeLike | None = None, workers: Workers = ONE_THREAD
) -> NDArray[Any]:
    """Always a copy, even of one part. Threads help, since the time goes into new pages."""
    dtype = np.result_type(*{part.dtype for part in parts}) if dtype is None else dtype
    starts = [0, *accumulate(map(len, parts))]
    whole = zeroed((starts[-1], *parts[0].shape[1:]), dtype)
    # So many parts make about a piece.
    step = len(parts) // (whole.nbytes // BYTES_PER_PIECE + 1) + 1

    def copy(first: int) -> None:
        room = whole[starts[first] : starts[min(first + step, len(parts))]]
        np.concatenate(parts[first : first + step], out=room, casting="unsafe")

    workers.map("Joining", copy, list(range(0, len(parts), step)))
    return whole


def side_by_side(columns: Sequence[NDArray[Any]], rows: Floats) -> None:
    """Fills `rows` from an array for each of its columns."""
    if len(columns) == BOX_SIDES:
        first, second, third, fourth = (np.asarray(column, np.float64) for column in columns)
        interleave(first, second, third, fourth, rows)
    else:
        np.stack(columns, axis=1, out=rows)


def recoded(codes: Ints, table: Ints) -> Ints:
    """`table[codes]` for codes of 0 or more, without a copy where that changes nothing."""
    if (table == np.arange(len(table))).all():
        return codes
    gathered = zeroed(codes.shape, np.int32)
    gather(table, codes, gathered)
    return gathered
