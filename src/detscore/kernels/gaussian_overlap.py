"""ProbIoU: the likeness of two rotated rectangles, each taken as a Gaussian.

A Gaussian is a row of the centre's x and y, the variances along x and y, and their covariance.
"""

import cython

if not cython.compiled:
    from detscore.kernels.pairing import Overlap
    from detscore.kernels.views import (
        INFINITY,
        ConstFloatPointer,
        FloatPointer,
        FloatRows,
        OutFloatRows,
        Single,
        Size,
        Void,
        exp,
        log,
        sqrt,
    )

EPSILON = cython.declare(cython.const[cython.double], 1e-7)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _fit(corners: ConstFloatPointer, gaussian: FloatPointer) -> Void:
    """The smallest rectangle around four points has a side along the line through two of them."""
    smallest: float = INFINITY
    gaussian[0], gaussian[1] = corners[0], corners[1]
    gaussian[2] = gaussian[3] = gaussian[4] = 0
    for first in range(3):
        for second in range(first + 1, 4):
            x: float = corners[2 * first]
            y: float = corners[2 * first + 1]
            cos: float = corners[2 * second] - x
            sin: float = corners[2 * second + 1] - y
            length: float = sqrt(cos * cos + sin * sin)
            if length == 0:
                continue
            cos, sin = cos / length, sin / length
            back: float = 0
            front: float = 0
            left: float = 0
            right: float = 0
            for point in range(4):
                along: float = (corners[2 * point] - x) * cos + (corners[2 * point + 1] - y) * sin
                across: float = (corners[2 * point + 1] - y) * cos - (corners[2 * point] - x) * sin
                back, front = min(back, along), max(front, along)
                left, right = min(left, across), max(right, across)
            width: float = front - back
            height: float = right - left
            if width * height < smallest:
                smallest = width * height
                along, across = (back + front) / 2, (left + right) / 2
                gaussian[0] = x + along * cos - across * sin
                gaussian[1] = y + along * sin + across * cos
                gaussian[2] = ((width * cos) ** 2 + (height * sin) ** 2) / 12
                gaussian[3] = ((width * sin) ** 2 + (height * cos) ** 2) / 12
                gaussian[4] = (width * width - height * height) * cos * sin / 12


def fit_gaussians(corners: FloatRows, gaussians: OutFloatRows) -> None:
    with cython.nogil:
        for row in range(corners.shape[0]):
            _fit(cython.address(corners[row, 0]), cython.address(gaussians[row, 0]))


@cython.final
@cython.cclass
class GaussianOverlap(Overlap):
    true: FloatRows
    found: FloatRows

    def __init__(
        self,
        object_hulls: FloatRows,
        true: FloatRows,
        prediction_hulls: FloatRows,
        found: FloatRows,
    ) -> None:
        Overlap.__init__(self, object_hulls, prediction_hulls, 0)
        self.true = true
        self.found = found

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def measure(
        self, prediction: Size, object_row: Size, slot: Size, region: cython.bint, floor: float
    ) -> float:
        one: ConstFloatPointer = cython.address(self.true[object_row, 0])
        other: ConstFloatPointer = cython.address(self.found[prediction, 0])
        one_spread: float = one[2] * one[3] - one[4] * one[4]
        other_spread: float = other[2] * other[3] - other[4] * other[4]
        # By the formula alone, two shapes with no area would match at any distance.
        if one_spread <= 0 or other_spread <= 0:
            return 0
        dx: float = one[0] - other[0]
        dy: float = one[1] - other[1]
        xx: float = one[2] + other[2]
        yy: float = one[3] + other[3]
        xy: float = one[4] + other[4]
        spread: float = xx * yy - xy * xy
        distance: float = (xx * dy * dy + yy * dx * dx - 2 * xy * dx * dy) / 4 / (spread + EPSILON)
        distance += log(spread / (4 * sqrt(one_spread * other_spread) + EPSILON) + EPSILON) / 2
        # In 32 bits, as the reference has it, so that a last bit cannot break a true tie.
        overlap: Single = max(1 - sqrt(1 - exp(-max(distance, EPSILON)) + EPSILON), 0)
        return overlap
