"""The exact overlap of quadrilaterals. A row of corners is x and y four times, in either winding.

Each shape is cut into at most two convex pieces, and the pieces are clipped against each other.
"""

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.pairing import Overlap
    from detscore.kernels.views import (
        ConstFloatPointer,
        FloatPointer,
        FloatRows,
        Floats,
        OutFloatRows,
        OutFloats,
        Size,
        Void,
        fabs,
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _turn(a: ConstFloatPointer, b: ConstFloatPointer, c: ConstFloatPointer) -> float:
    """Twice the signed area of a triangle."""
    turn: float = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    return turn


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _area(ring: ConstFloatPointer, count: Size) -> float:
    """Signed by the winding."""
    twice: float = 0
    for point in range(1, count - 1):
        twice += _turn(ring, ring + 2 * point, ring + 2 * point + 2)
    return twice / 2


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _set_triangle(
    piece: FloatPointer, a: ConstFloatPointer, b: ConstFloatPointer, c: ConstFloatPointer
) -> Void:
    for axis in range(2):
        piece[axis] = a[axis]
        piece[2 + axis] = b[axis]
        piece[4 + axis] = c[axis]
        piece[6 + axis] = c[axis]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _cut(corners: ConstFloatPointer, origin: ConstFloatPointer, pieces: FloatPointer) -> Size:
    """Writes convex pieces of four points each, and returns how many. Uses 32 numbers.

    They are moved to `origin`, so that a small shape far out loses no digits.
    """
    ring: FloatPointer = pieces + 16  # Twice over, so that any corner can come first.
    for at in range(16):
        ring[at] = corners[at & 7] - origin[at & 1]
    # A diagonal lies inside if the triangles on both its sides wind the same way.
    first_inside: cython.bint = (
        _turn(ring, ring + 2, ring + 4) * _turn(ring + 4, ring + 6, ring) >= 0
    )
    second_inside: cython.bint = (
        _turn(ring + 2, ring + 4, ring + 6) * _turn(ring + 6, ring, ring + 2) >= 0
    )
    if first_inside and second_inside:
        for at in range(8):
            pieces[at] = ring[at]
        return 1
    if first_inside or second_inside:
        ring += 2 * second_inside
        _set_triangle(pieces, ring, ring + 2, ring + 4)
        _set_triangle(pieces + 8, ring + 4, ring + 6, ring)
        return 2
    # A bow tie: two triangles that meet where the first edge crosses the third.
    if _turn(ring, ring + 2, ring + 4) * _turn(ring, ring + 2, ring + 6) > 0:
        ring += 2
    before: float = _turn(ring, ring + 2, ring + 4)
    after: float = _turn(ring, ring + 2, ring + 6)
    knot: FloatPointer = ring + 8
    for axis in range(2):
        step: float = ring[6 + axis] - ring[4 + axis]
        knot[axis] = ring[4 + axis] + (step * before / (before - after) if before != after else 0)
    _set_triangle(pieces, knot, ring + 2, ring + 4)
    _set_triangle(pieces + 8, knot, ring + 6, ring)
    return 2


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _shared_area(piece: ConstFloatPointer, window: ConstFloatPointer, spare: FloatPointer) -> float:
    """Clips `piece` to each edge of `window` (Sutherland and Hodgman). Uses 128 spare numbers."""
    winding: float = _area(window, 4)
    if winding == 0:
        return 0
    winding = 1 if winding > 0 else -1
    ring: ConstFloatPointer = piece
    count: Size = 4
    for edge in range(4):
        start: ConstFloatPointer = window + 2 * edge
        end: ConstFloatPointer = window + (2 * edge + 2 & 7)
        # Even with rounding a pass adds at most half as many points again: 19 after four.
        kept: FloatPointer = spare + 64 * (edge & 1)
        kept_count: Size = 0
        last: ConstFloatPointer = ring + 2 * count - 2
        last_side: float = winding * _turn(start, end, last)
        for index in range(count):
            point: ConstFloatPointer = ring + 2 * index
            side: float = winding * _turn(start, end, point)
            if (side < 0) != (last_side < 0):
                for axis in range(2):
                    # Multiplying first keeps whole numbers whole.
                    step: float = (point[axis] - last[axis]) * last_side / (last_side - side)
                    kept[2 * kept_count + axis] = last[axis] + step
                kept_count += 1
            if not side < 0:
                kept[2 * kept_count], kept[2 * kept_count + 1] = point[0], point[1]
                kept_count += 1
            last, last_side = point, side
        if kept_count < 3:
            return 0
        ring, count = kept, kept_count
    return fabs(_area(ring, count))


def quad_areas(corners: FloatRows, areas: OutFloats) -> None:
    pieces: OutFloats = np.empty(32)
    with cython.nogil:
        for row in range(corners.shape[0]):
            own: ConstFloatPointer = cython.address(corners[row, 0])
            areas[row] = 0
            for piece in range(_cut(own, own, cython.address(pieces[0]))):
                areas[row] += fabs(_area(cython.address(pieces[8 * piece]), 4))


@cython.final
@cython.cclass
class QuadOverlap(Overlap):
    true_corners: FloatRows
    true_areas: Floats
    found_corners: FloatRows
    found_areas: Floats
    scratch: OutFloatRows

    def __init__(
        self,
        object_hulls: FloatRows,
        true_corners: FloatRows,
        true_areas: Floats,
        prediction_hulls: FloatRows,
        found_corners: FloatRows,
        found_areas: Floats,
    ) -> None:
        Overlap.__init__(self, object_hulls, prediction_hulls, 0)
        self.true_corners = true_corners
        self.true_areas = true_areas
        self.found_corners = found_corners
        self.found_areas = found_areas
        self.scratch = np.empty((3, 128))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def measure(
        self, prediction: Size, object_row: Size, slot: Size, region: cython.bint, floor: float
    ) -> float:
        area: float = self.found_areas[prediction]
        true_area: float = self.true_areas[object_row]
        smaller: float = min(area, true_area)
        most: float = min(smaller, self.shared_hull_area(prediction, object_row))
        # The slack leaves a pair that is right at the floor to the exact sum.
        if most <= 0 or most * 1.000001 < floor * (area if region else area + true_area - most):
            return 0
        origin: ConstFloatPointer = cython.address(self.true_corners[object_row, 0])
        true: FloatPointer = cython.address(self.scratch[0, 0])
        found: FloatPointer = cython.address(self.scratch[1, 0])
        spare: FloatPointer = cython.address(self.scratch[2, 0])
        found_count: Size = _cut(cython.address(self.found_corners[prediction, 0]), origin, found)
        shared: float = 0
        for window in range(_cut(origin, origin, true)):
            for piece in range(found_count):
                shared += _shared_area(found + 8 * piece, true + 8 * window, spare)
        shared = min(shared, smaller)
        return shared / (area if region else area + true_area - shared)
