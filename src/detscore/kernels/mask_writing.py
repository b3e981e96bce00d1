"""Writes masks as COCO's compressed run-length strings, and paints them into bitmaps."""

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.intervals import Intervals
    from detscore.kernels.mask_reading import MaskReader
    from detscore.kernels.views import (
        BOTH,
        EITHER,
        BytePointer,
        ByteRows,
        Long,
        LongPointer,
        Longs,
        OutBytes,
        OutLongs,
        Size,
        Text,
        Word,
        memcpy,
    )


@cython.cfunc
def _as_string(stack: Intervals, pixels: Long) -> bytes:
    """The one mask on the stack."""
    runs: Size = stack.top + (stack.top == 0 or stack.edges[stack.top - 1] < pixels)
    string: OutBytes = np.empty(8 * runs, np.uint8)
    out: BytePointer = cython.address(string[0])
    written: Size = 0
    position: Long = 0
    last: Long = 0
    before_last: Long = 0
    for run in range(runs):
        length: Long = (stack.edges[run] if run < stack.top else pixels) - position
        value: Long = length - before_last if run > 2 else length
        # Five bits a character, from "0" (48) on, with 32 more on all but a run's last.
        while not -16 <= value < 16:
            out[written] = 80 + (value & 31)
            written += 1
            value >>= 5
        out[written] = 48 + (value & 31)
        written += 1
        position += length
        before_last, last = last, length
    return bytes(out[:written])


def merged_string(masks: MaskReader, rows: Longs, intersect: cython.bint) -> bytes:
    """The union or the intersection of sound masks of one size."""
    stack: Intervals = Intervals()
    masks.push(stack, rows[0])
    for index in range(1, rows.shape[0]):
        right: Size = stack.top
        masks.push(stack, rows[index])
        merged: Size = stack.top
        stack.combine(0, right, right, merged, 0, BOTH if intersect else EITHER)
        stack.keep_from(merged, 0)
    return _as_string(stack, cython.cast(Long, masks.sizes[rows[0], 0]) * masks.sizes[rows[0], 1])


def paint(masks: MaskReader, row: Size, pixels: OutBytes) -> None:
    """Sets a sound mask's pixels to 1 in a bitmap that is stored column by column."""
    stack: Intervals = Intervals()
    masks.push(stack, row)
    for interval in range(stack.top // 2):
        for pixel in range(stack.edges[2 * interval], stack.edges[2 * interval + 1]):
            pixels[pixel] = 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _next_difference(left: Text, right: Text, at: Size, stop: Size) -> Size:
    """The next index where one is zero and the other is not, or `stop`."""
    one: Word = 0
    other: Word = 0
    while at < stop:
        if at + 32 <= stop:
            differences: Word = 0
            for word in range(4):
                memcpy(cython.address(one), left + at + 8 * word, 8)
                memcpy(cython.address(other), right + at + 8 * word, 8)
                differences |= one ^ other
            if not differences:
                at += 32
                continue
        for index in range(at, min(at + 32, stop)):
            if (left[index] != 0) != (right[index] != 0):
                return index
        at += 32
    return stop


def bitmap_string(bitmap: ByteRows) -> bytes:
    """Encodes a bitmap [y, x] that is not empty. One stored by columns goes in as (n, 1)."""
    height: Size = bitmap.shape[0]
    width: Size = bitmap.shape[1]
    pixels: Text = cython.address(bitmap[0, 0])
    found: Intervals = Intervals()
    stack: Intervals = Intervals()
    places: OutLongs = np.zeros(width + 1, np.int64)
    with cython.nogil:
        # Reading along rows is what memory allows; a counting sort then orders by column.
        for x in range(width):
            if (pixels[x] != 0) != (x > 0 and pixels[(height - 1) * width + x - 1] != 0):
                found.reserve(1)[found.top] = x
                found.top += 1
        below: Text = pixels + width
        at: Size = _next_difference(pixels, below, 0, (height - 1) * width)
        while at < (height - 1) * width:
            found.reserve(1)[found.top] = at + width
            found.top += 1
            at = _next_difference(pixels, below, at + 1, (height - 1) * width)
        for index in range(found.top):
            places[found.edges[index] % width + 1] += 1
        for x in range(width):
            places[x + 1] += places[x]
        edges: LongPointer = stack.reserve(found.top)
        for index in range(found.top):
            x = found.edges[index] % width
            edges[places[x]] = x * height + found.edges[index] // width
            places[x] += 1
        stack.top = found.top
    return _as_string(stack, height * width)
