"""Masks as sorted intervals of pixel numbers (x * height + y), and the arithmetic on them."""

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.views import (
        BOTH,
        ONLY_ONE,
        FloatPointer,
        Long,
        LongPointer,
        Size,
        Void,
        Word,
        memmove,
    )


class Intervals:
    """A stack of masks. Each is a strictly rising slice of `edges`: start, stop, start, stop…"""

    def __init__(self) -> None:
        self.edges = np.empty(4096, np.int64)
        self.top = 0

    def reserve(self, more: Size) -> LongPointer:
        """Makes room above `top`. Returns the stack's base, which may have moved."""
        if self.top + more >= self.edges.shape[0]:
            with cython.gil:
                self.edges = np.concatenate([self.edges, np.empty(self.top + more, np.int64)])
        return cython.address(self.edges[0])

    def keep_from(self, first: Size, destination: Size) -> Void:
        """Drops what lies between `destination` and `first`."""
        edges: LongPointer = cython.address(self.edges[0])
        memmove(edges + destination, edges + first, (self.top - first) * 8)
        self.top -= first - destination

    def combine(
        self, left: Size, left_stop: Size, right: Size, right_stop: Size, shift: Long, table: Size
    ) -> cython.int:
        """Pushes a function of two masks, the right one moved by `shift` pixels.

        Bit `in_left + 2 * in_right` of `table` says whether a pixel is in the result.
        """
        edges: LongPointer = self.reserve(left_stop - left + right_stop - right)
        beyond: Long = cython.cast(Long, 1) << 62
        top: Size = self.top
        state: Size = 0
        inside: Size = 0
        while left < left_stop or right < right_stop:
            left_edge: Long = edges[left] if left < left_stop else beyond
            right_edge: Long = edges[right] + shift if right < right_stop else beyond
            left_moves: Size = left_edge <= right_edge
            right_moves: Size = right_edge <= left_edge
            left += left_moves
            right += right_moves
            state ^= left_moves + 2 * right_moves
            edges[top] = min(left_edge, right_edge)
            top += inside ^ (table >> state & 1)
            inside = table >> state & 1
        self.top = top
        return 0

    def area(self, first: Size, stop: Size) -> Long:
        edges: LongPointer = cython.address(self.edges[first])
        pixels: Long = 0
        for interval in range((stop - first) >> 1):
            pixels += edges[2 * interval + 1] - edges[2 * interval]
        return pixels

    def shared(self, left: Size, left_stop: Size, right: Size, right_stop: Size) -> Long:
        """The number of pixels in both masks."""
        edges: LongPointer = cython.address(self.edges[0])
        pixels: Long = 0
        while left < left_stop and right < right_stop:
            left_end: Long = edges[left + 1]
            right_end: Long = edges[right + 1]
            pixels += max(min(left_end, right_end) - max(edges[left], edges[right]), 0)
            # Usually both are done with their column. Past a mask's end, either answer is right.
            if edges[left + 2] >= right_end and edges[right + 2] >= left_end:
                left += 2
                right += 2
            elif left_end <= right_end:
                left += 2
            else:
                right += 2
        return pixels

    def measure(self, first: Size, height: Long, xywh: FloatPointer) -> Long:
        """Gives the tight box of the top mask, or zeros, and returns its area."""
        xywh[0] = xywh[1] = xywh[2] = xywh[3] = 0
        if first == self.top:
            return 0
        edges: LongPointer = cython.address(self.edges[0])
        left: Long = edges[first] // height
        column_start: Long = (left - 1) * height
        upper: Long = height
        lower: Long = 0
        pixels: Long = 0
        for interval in range((self.top - first) >> 1):
            start: Long = edges[first + 2 * interval]
            end: Long = edges[first + 2 * interval + 1]
            pixels += end - start
            # An interval is nearly always in the next column, or in the same: no division.
            column_start += height
            if cython.cast(Word, start - column_start) >= cython.cast(Word, height):
                column_start -= height
                if start - column_start >= height:
                    column_start = start - start % height
            upper = min(upper, start - column_start)
            lower = max(lower, end - column_start)
        if lower > height:
            upper, lower = 0, height
        xywh[0] = left
        xywh[1] = upper
        xywh[2] = (edges[self.top - 1] - 1) // height - left + 1
        xywh[3] = lower - upper
        return pixels

    def push_band(self, first: Size, stop: Size, height: Long, depth: Long) -> cython.int:
        """Pushes a mask's pixels that have background within `depth` along x and y."""
        bottom: Size = self.top
        if first == stop:
            return 0
        columns: Size = (self.edges[stop - 1] - self.edges[first]) // height + 2
        edges: LongPointer = self.reserve(stop - first + 2 * columns)
        # Erode along y, column by column, so that an image's border counts as background.
        column_stop: Long = 0
        for interval in range((stop - first) // 2):
            start: Long = edges[first + 2 * interval]
            end: Long = edges[first + 2 * interval + 1]
            while start < end:
                column_stop += height if start >= column_stop else 0
                if start >= column_stop:
                    column_stop = start - start % height + height
                edges[self.top] = start + depth
                edges[self.top + 1] = min(end, column_stop) - depth
                self.top += 2 * (edges[self.top] < edges[self.top + 1])
                start = column_stop
        # Erode along x: keep a pixel if the 2 * depth after it are set, doubling the reach.
        reach: Long = 1
        while reach < 2 * depth + 1 and self.top > bottom:
            step: Long = min(reach, 2 * depth + 1 - reach)
            eroded: Size = self.top
            self.combine(bottom, eroded, bottom, eroded, -step * height, BOTH)
            self.keep_from(eroded, bottom)
            reach += step
        eroded = self.top
        self.combine(first, stop, bottom, eroded, depth * height, ONLY_ONE)
        self.keep_from(eroded, bottom)
        return 0
