"""Turns stored masks, in any of COCO's three forms, into intervals, areas and boxes."""

from typing import Any

import cython

if not cython.compiled:
    from detscore.kernels.intervals import Intervals
    from detscore.kernels.polygon_fill import check_polygons, fill_polygons
    from detscore.kernels.views import (
        CORRUPT_STRING,
        MASK_PIXEL_BITS,
        MAX_MASK_SIDE,
        NAN,
        NO_SIZE,
        POLYGONS,
        RUN_LIST,
        RUN_STRING,
        SOUND,
        TOO_LARGE,
        WRONG_TOTAL,
        Bytes,
        ConstFloatPointer,
        FloatPointer,
        IntRows,
        Long,
        LongPointer,
        OutBytes,
        OutFloatRows,
        OutFloats,
        Size,
        Text,
        Word,
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _end_run(edges: LongPointer, first: Size, top: Size, length: Long, position: Long) -> Size:
    """An empty run joins its neighbours. Returns the new top."""
    if length == 0 and top > first and edges[top - 1] == position:
        return top - 1
    edges[top] = position
    return top + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _end_mask(edges: LongPointer, first: Size, top: Size, position: Long) -> Size:
    """Closes an interval that is still open, which drops it if it is empty."""
    return _end_run(edges, first, top, 0, position) if (top - first) % 2 else top


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _push_string(stack: Intervals, text: Text, size: Size, pixels: Long) -> Size:
    edges: LongPointer = stack.reserve(size)
    first: Size = stack.top
    top: Size = first
    position: Long = 0
    last: Long = 0
    before_last: Long = 0
    runs: Size = 0
    at: Size = 0
    while at < size:
        # Five bits a character, lowest first; 32 says that more follow, and 16 is the sign.
        group: Word = cython.cast(Word, text[at]) - 48
        at += 1
        length: Long = group & 31
        sign: Long = 16
        while group >= 32:
            if group >= 64 or at == size or sign > 1 << 30:
                return CORRUPT_STRING
            group = cython.cast(Word, text[at]) - 48
            at += 1
            length += (group & 31) * 2 * sign
            sign <<= 5
        length = (length ^ sign) - sign + (before_last if runs > 2 else 0)
        position += length
        if length < 0:
            return CORRUPT_STRING
        if position > pixels:
            return WRONG_TOTAL
        top = _end_run(edges, first, top, length, position)
        before_last, last = last, length
        runs += 1
        # Most runs are close to the one before last and take one character: two at a time.
        while runs > 2 and at + 1 < size:
            group = cython.cast(Word, text[at]) - 48
            next_group: Word = cython.cast(Word, text[at + 1]) - 48
            length = before_last + (group ^ 16) - 16
            next_length: Long = last + (next_group ^ 16) - 16
            if group | next_group >= 32 or length <= 0 or next_length <= 0:
                break
            edges[top] = position + length
            position += length + next_length
            edges[top + 1] = position
            before_last, last = length, next_length
            top += 2
            at += 2
    stack.top = _end_mask(edges, first, top, position)
    return SOUND if position == pixels else WRONG_TOTAL


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _push_list(stack: Intervals, lengths: ConstFloatPointer, count: Size, pixels: Long) -> Size:
    edges: LongPointer = stack.reserve(count)
    first: Size = stack.top
    top: Size = first
    position: Long = 0
    for run in range(count):
        if not 0 <= lengths[run] <= pixels or lengths[run] != cython.cast(Long, lengths[run]):
            return WRONG_TOTAL
        position += cython.cast(Long, lengths[run])
        top = _end_run(edges, first, top, cython.cast(Long, lengths[run]), position)
    stack.top = _end_mask(edges, first, top, position)
    return SOUND if position == pixels else WRONG_TOTAL


class MaskReader:
    """Reads the columns of a `Masks` table. It holds no state, so threads can share it."""

    def __init__(self, forms: Bytes, sizes: IntRows, characters: Any, numbers: Any) -> None:
        """`characters` and `numbers` are each the values, starts and stops of a column."""
        self.forms = forms
        self.sizes = sizes
        self.characters, self.character_starts, self.character_stops = characters
        self.numbers, self.number_starts, self.number_stops = numbers

    def push(self, stack: Intervals, row: Size) -> Size:
        """Pushes a row's mask, or says what is wrong with it. Polygons must have been measured."""
        height: Long = self.sizes[row, 0]
        width: Long = self.sizes[row, 1]
        is_string: cython.bint = self.forms[row] == RUN_STRING
        start: Size = self.character_starts[row] if is_string else self.number_starts[row]
        count: Size = (self.character_stops[row] if is_string else self.number_stops[row]) - start
        has_runs: cython.bint = is_string or self.forms[row] == RUN_LIST
        if count == 0:
            return WRONG_TOTAL if has_runs and height * width else SOUND
        if is_string:
            text: Text = cython.address(self.characters[start])
            return _push_string(stack, text, count, height * width)
        if self.forms[row] == RUN_LIST:
            return _push_list(stack, cython.address(self.numbers[start]), count, height * width)
        fill_polygons(stack, cython.address(self.numbers[start]), count, height, width)
        return SOUND

    def measure(
        self, first: Size, fill: Bytes, boxes_xywh: OutFloatRows, areas: OutFloats, faults: OutBytes
    ) -> None:
        """Checks the rows from `first` on, and gives their boxes and areas.

        Polygons that are not to be filled get the box of their vertices, and NaN for an area.
        """
        stack: Intervals = Intervals()
        with cython.nogil:
            for offset in range(areas.shape[0]):
                row: Size = first + offset
                box: FloatPointer = cython.address(boxes_xywh[offset, 0])
                height: Long = self.sizes[row, 0]
                width: Long = self.sizes[row, 1]
                if max(height, width) > MAX_MASK_SIDE or height * width >> MASK_PIXEL_BITS:
                    faults[offset] = TOO_LARGE
                    continue
                if self.forms[row] >= RUN_LIST and height * width == 0:
                    faults[offset] = NO_SIZE
                    continue
                start: Size = self.number_starts[row]
                count: Size = self.number_stops[row] - start
                if self.forms[row] == POLYGONS and count:
                    numbers: ConstFloatPointer = cython.address(self.numbers[start])
                    faults[offset] = check_polygons(numbers, count, width, box)
                    if faults[offset] or not fill[offset] or height * width == 0:
                        areas[offset] = NAN
                        continue
                stack.top = 0
                faults[offset] = self.push(stack, row)
                if not faults[offset]:
                    areas[offset] = stack.measure(0, height, box)
