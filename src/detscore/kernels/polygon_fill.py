"""Fills polygons with exactly the pixels that pycocotools gives them.

That tool traces each edge on a grid five times finer, and flips the mask wherever the trace
crosses the middle of a pixel column. Here the crossings are computed directly, so the time depends
on the columns crossed and not on the length of an edge. In `numbers`, each polygon's coordinates
follow their own count.
"""

import cython

if not cython.compiled:
    from detscore.kernels.intervals import Intervals
    from detscore.kernels.views import (
        EITHER,
        INFINITY,
        SOUND,
        TOO_INTRICATE,
        WILD_COORDINATE,
        Anything,
        ConstFloatPointer,
        FloatPointer,
        Long,
        LongPointer,
        Size,
        Void,
        fabs,
        qsort,
    )

MAX_COORDINATE = 1e8
MAX_CROSSINGS = 1 << 24

_MAX_COORDINATE = cython.declare(cython.double, MAX_COORDINATE)
_MAX_CROSSINGS = cython.declare(cython.double, MAX_CROSSINGS)


def check_polygons(
    numbers: ConstFloatPointer, count: Size, width: Long, hull: FloatPointer
) -> Size:
    """Says whether the polygons can be filled, and gives the box (xywh) of their vertices."""
    left: float = INFINITY
    upper: float = INFINITY
    right: float = -INFINITY
    lower: float = -INFINITY
    crossings: float = 0
    at: Size = 0
    while at < count:
        length: Size = cython.cast(Size, numbers[at])
        for vertex in range(length // 2):
            x: float = numbers[at + 1 + 2 * vertex]
            y: float = numbers[at + 2 + 2 * vertex]
            if not (fabs(x) <= _MAX_COORDINATE and fabs(y) <= _MAX_COORDINATE):
                return WILD_COORDINATE
            left, right = min(left, x), max(right, x)
            upper, lower = min(upper, y), max(lower, y)
            if vertex:
                crossings += min(fabs(x - numbers[at - 1 + 2 * vertex]), width)
        at += length + 1
    if left > right:
        left = right = upper = lower = 0
    hull[0], hull[1], hull[2], hull[3] = left, upper, right - left, lower - upper
    return SOUND if crossings <= _MAX_CROSSINGS else TOO_INTRICATE


def fill_polygons(
    stack: Intervals, numbers: ConstFloatPointer, count: Size, height: Long, width: Long
) -> cython.int:
    """Pushes the union of the polygons."""
    parts: Size = 0
    at: Size = 0
    while at < count:
        at += cython.cast(Size, numbers[at]) + 1
        parts += 1
    if parts:
        _fill_union(stack, numbers, parts, height, width)
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _fill_union(
    stack: Intervals, numbers: ConstFloatPointer, parts: Size, height: Long, width: Long
) -> Size:
    """Unites halves, so that many parts stay cheap. Returns how many numbers it used."""
    if parts == 1:
        length: Size = cython.cast(Size, numbers[0])
        _fill(stack, numbers + 1, length // 2, height, width)
        return length + 1
    left: Size = stack.top
    used: Size = _fill_union(stack, numbers, parts // 2, height, width)
    right: Size = stack.top
    used += _fill_union(stack, numbers + used, parts - parts // 2, height, width)
    united: Size = stack.top
    stack.combine(left, right, right, united, 0, EITHER)
    stack.keep_from(united, left)
    return used


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _fine(coordinate: float) -> Long:
    return cython.cast(Long, 5 * coordinate + 0.5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pixel_from(fine: Long, limit: Long) -> Long:
    """The first pixel whose middle, at 5 * pixel + 2, is not before `fine`; within 0..limit."""
    return min(max(fine + 2, 0) // 5, limit)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _traced(start: Long, slope: float, step: Long) -> Long:
    return cython.cast(Long, start + slope * step + 0.5)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _compare(left: Anything, right: Anything) -> cython.int:
    difference: Long = cython.cast(LongPointer, left)[0] - cython.cast(LongPointer, right)[0]
    return (difference > 0) - (difference < 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _fill(
    stack: Intervals, xy: ConstFloatPointer, vertices: Size, height: Long, width: Long
) -> cython.int:
    if vertices == 0:
        return 0
    first_column: Long = width
    last_column: Long = 0
    crossings: Size = 0
    previous: Long = _pixel_from(_fine(xy[2 * vertices - 2]), width)
    for vertex in range(vertices):
        column: Long = _pixel_from(_fine(xy[2 * vertex]), width)
        first_column, last_column = min(first_column, column), max(last_column, column)
        crossings += max(column - previous, previous - column)
        previous = column
    columns: Size = last_column - first_column
    flips: LongPointer = stack.reserve(crossings + columns + 1) + stack.top

    # A counting sort by column: `places` becomes where each column's next flip goes.
    places: LongPointer = flips + crossings
    for index in range(columns + 1):
        places[index] = 0
    for vertex in range(vertices):
        column = _pixel_from(_fine(xy[2 * vertex]), width)
        places[min(column, previous) - first_column] += 1
        places[max(column, previous) - first_column] -= 1
        previous = column
    crossing_edges: Size = 0
    placed: Size = 0
    for index in range(columns):
        crossing_edges += places[index]
        places[index] = placed
        placed += crossing_edges
    for vertex in range(vertices):
        before: Size = vertex - 1 if vertex else vertices - 1
        _cross(xy + 2 * before, xy + 2 * vertex, height, width, flips, places, first_column)

    start: Size = 0
    for index in range(columns):
        _sort(flips + start, places[index] - start)
        start = places[index]
    kept: Size = 0
    for index in range(crossings):
        # Two flips of one pixel cancel.
        if kept and flips[kept - 1] == flips[index]:
            kept -= 1
        else:
            flips[kept] = flips[index]
            kept += 1
    stack.top += kept
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sort(values: LongPointer, count: Size) -> Void:
    if count == 2:
        values[0], values[1] = min(values[0], values[1]), max(values[0], values[1])
    elif count > 32:
        qsort(values, count, 8, _compare)
    else:
        for unsorted in range(1, count):
            value: Long = values[unsorted]
            at: Size = unsorted
            while at > 0 and values[at - 1] > value:
                values[at] = values[at - 1]
                at -= 1
            values[at] = value


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _cross(
    one_end: ConstFloatPointer,
    other_end: ConstFloatPointer,
    height: Long,
    width: Long,
    flips: LongPointer,
    places: LongPointer,
    first_column: Long,
) -> Void:
    """Records where one edge crosses each column."""
    x0: Long = _fine(one_end[0])
    y0: Long = _fine(one_end[1])
    x1: Long = _fine(other_end[0])
    y1: Long = _fine(other_end[1])
    flat: cython.bint = max(x1 - x0, x0 - x1) >= max(y1 - y0, y0 - y1)
    # The trace starts from the end that is lower on the edge's long axis.
    if x0 > x1 if flat else y0 > y1:
        x0, y0, x1, y1 = x1, y1, x0, y0
    if x0 == x1:
        return
    rise: float = y1 - y0
    run: float = x1 - x0
    slope: float = rise / run if flat else run / rise
    steps_per_x: float = rise / run
    for column in range(_pixel_from(min(x0, x1), width), _pixel_from(max(x0, x1), width)):
        x: Long = 5 * column + 2
        y: Long
        if flat:
            y = _traced(y0, slope, x - x0 + (slope < 0))
        else:
            # The last step on the starting side of x + 0.5: estimate it, then ask the trace.
            step: Long = cython.cast(Long, (x + 0.5 - x0) * steps_per_x)
            while step > 0 and (_traced(x0, slope, step) > x) == (slope > 0):
                step -= 1
            while step + 1 < y1 - y0 and (_traced(x0, slope, step + 1) > x) != (slope > 0):
                step += 1
            y = y0 + step
        flips[places[column - first_column]] = column * height + _pixel_from(y, height)
        places[column - first_column] += 1
