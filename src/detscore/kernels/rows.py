"""Copies, narrows and checks the rows of columns."""

import cython

if not cython.compiled:
    from detscore.kernels.views import (
        FIXED_POINT_UNITS,
        INFINITY,
        NAN,
        Bytes,
        FloatRows,
        Floats,
        Ints,
        Longs,
        OutBytes,
        OutFloatRows,
        OutInts,
        Size,
        Word,
        fabs,
        memcpy,
    )


def pack(source: Bytes, starts: Longs, stops: Longs, item_size: Size, packed: OutBytes) -> None:
    """Copies slices of `source`, counted in items of `item_size` bytes, one after another."""
    with cython.nogil:
        written: Size = 0
        row: Size = 0
        while row < starts.shape[0]:
            start: Size = starts[row]
            # Slices that adjoin are copied as one.
            while row + 1 < starts.shape[0] and starts[row + 1] == stops[row]:
                row += 1
            size: Size = (stops[row] - start) * item_size
            if size:
                memcpy(
                    cython.address(packed[written]), cython.address(source[start * item_size]), size
                )
            written += size
            row += 1


def to_fixed_point(numbers: Floats, units: OutInts) -> bool:
    """Says whether dividing the `units` gives every number back exactly."""
    with cython.nogil:
        rounder: float = 6755399441055744.0  # Adding 1.5 * 2**52 leaves an integer in the low bits.
        error: Word = 0
        bits: Word = 0
        first: Size = 0
        # The inner loop has no branch, so that the compiler can take several numbers at once.
        # Only between batches does it look whether one has failed.
        while first < numbers.shape[0] and not error:
            for at in range(first, min(first + 4096, numbers.shape[0])):
                shifted: float = numbers[at] * FIXED_POINT_UNITS + rounder
                memcpy(cython.address(bits), cython.address(shifted), 8)
                count: cython.int = cython.cast(cython.int, bits)
                units[at] = count
                missed: float = cython.cast(cython.double, count) / FIXED_POINT_UNITS - numbers[at]
                memcpy(cython.address(bits), cython.address(missed), 8)
                error |= bits
            first += 4096
    return error == 0


def gather(table: Ints, indices: Ints, gathered: OutInts) -> None:
    """As `table[indices]`, for which NumPy would first copy the indices to 64 bits."""
    with cython.nogil:
        for row in range(indices.shape[0]):
            gathered[row] = table[indices[row]]


def interleave(
    first: Floats, second: Floats, third: Floats, fourth: Floats, rows: OutFloatRows
) -> None:
    """As `np.column_stack`, in one pass."""
    with cython.nogil:
        for row in range(rows.shape[0]):
            rows[row, 0] = first[row]
            rows[row, 1] = second[row]
            rows[row, 2] = third[row]
            rows[row, 3] = fourth[row]


def smallest_side(boxes_xywh: FloatRows, limit: float) -> float:
    """The least width or height; NaN if any number is NaN or beyond the limit."""
    with cython.nogil:
        smallest: float = INFINITY
        sound: cython.bint = True
        for row in range(boxes_xywh.shape[0]):
            for column in range(4):
                sound &= fabs(boxes_xywh[row, column]) <= limit
            smallest = min(smallest, min(boxes_xywh[row, 2], boxes_xywh[row, 3]))
    return smallest if sound else NAN
