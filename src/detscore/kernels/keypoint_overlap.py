"""Object keypoint similarity (OKS). A pose is a slice of x, y, flag triples."""

import cython

if not cython.compiled:
    from detscore.kernels.pairing import Overlap
    from detscore.kernels.views import (
        INFINITY,
        ConstFloatPointer,
        FloatRows,
        Floats,
        Ints,
        Longs,
        OutFloatRows,
        OutInts,
        Size,
        exp,
        isfinite,
    )


def measure_poses(
    triples: Floats,
    starts: Longs,
    stops: Longs,
    flagged_only: cython.bint,
    boxes_xywh: OutFloatRows,
    flagged: OutInts,
) -> None:
    """The extent of each pose, and how many flags are above 0, or -1 if a number is not finite."""
    with cython.nogil:
        for row in range(starts.shape[0]):
            left: float = INFINITY
            upper: float = INFINITY
            right: float = -INFINITY
            lower: float = -INFINITY
            count: Size = 0
            zero_if_finite: float = 0
            start: Size = starts[row]
            for point in range((stops[row] - start) // 3):
                x: float = triples[start + 3 * point]
                y: float = triples[start + 3 * point + 1]
                flag: float = triples[start + 3 * point + 2]
                zero_if_finite += 0 * x + 0 * y + 0 * flag
                count += flag > 0
                if not flagged_only or flag > 0:
                    left, right = min(left, x), max(right, x)
                    upper, lower = min(upper, y), max(lower, y)
            if left > right:
                left = right = upper = lower = 0
            boxes_xywh[row, 0], boxes_xywh[row, 2] = left, right - left
            boxes_xywh[row, 1], boxes_xywh[row, 3] = upper, lower - upper
            flagged[row] = count if isfinite(zero_if_finite) else -1


@cython.final
@cython.cclass
class KeypointOverlap(Overlap):
    """`variances` are the (2 sigma)**2 of every skeleton, and `scales` the objects' areas.

    An object with no flagged point is measured against its `surroundings`, as x0, y0, x1, y1.
    """

    true_triples: Floats
    true_starts: Longs
    true_stops: Longs
    flagged: Ints
    scales: Floats
    surroundings: FloatRows
    variances: Floats
    variance_starts: Longs
    found_triples: Floats
    found_starts: Longs

    def __init__(
        self,
        object_hulls: FloatRows,
        true_triples: Floats,
        true_starts: Longs,
        true_stops: Longs,
        flagged: Ints,
        scales: Floats,
        surroundings: FloatRows,
        variances: Floats,
        variance_starts: Longs,
        prediction_hulls: FloatRows,
        found_triples: Floats,
        found_starts: Longs,
    ) -> None:
        Overlap.__init__(self, object_hulls, prediction_hulls, 0)
        self.true_triples = true_triples
        self.true_starts = true_starts
        self.true_stops = true_stops
        self.flagged = flagged
        self.scales = scales
        self.surroundings = surroundings
        self.variances = variances
        self.variance_starts = variance_starts
        self.found_triples = found_triples
        self.found_starts = found_starts

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def measure(
        self, prediction: Size, object_row: Size, slot: Size, region: cython.bint, floor: float
    ) -> float:
        points: Size = (self.true_stops[object_row] - self.true_starts[object_row]) // 3
        if points == 0:
            return 0
        true: ConstFloatPointer = cython.address(self.true_triples[self.true_starts[object_row]])
        found: ConstFloatPointer = cython.address(self.found_triples[self.found_starts[prediction]])
        variances: ConstFloatPointer = cython.address(
            self.variances[self.variance_starts[object_row]]
        )
        around: ConstFloatPointer = cython.address(self.surroundings[object_row, 0])
        flagged: Size = self.flagged[object_row]
        count: Size = flagged if flagged else points
        # Each point adds at most 1, so stop once more has been lost than the floor allows.
        may_lose: float = count * (1 - floor) + 1e-6
        if (
            flagged
            and 0.95 * self._far_points(true, found, variances, points, object_row) > may_lose
        ):
            return 0
        total: float = 0
        for point in range(points):
            x: float = found[3 * point]
            y: float = found[3 * point + 1]
            if not flagged:
                x = max(around[0] - x, 0) + max(x - around[2], 0)
                y = max(around[1] - y, 0) + max(y - around[3], 0)
                if x + y == 0:
                    total += 1
                    continue
            elif true[3 * point + 2] > 0:
                x -= true[3 * point]
                y -= true[3 * point + 1]
            else:
                continue
            similarity: float = exp(
                -((x * x + y * y) / variances[point] / self.scales[object_row] / 2)
            )
            total += similarity
            may_lose -= 1 - similarity
            if may_lose < 0:
                return 0
        return total / count

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _far_points(
        self,
        true: ConstFloatPointer,
        found: ConstFloatPointer,
        variances: ConstFloatPointer,
        points: Size,
        object_row: Size,
    ) -> Size:
        """Flagged points that score below exp(-3), or 0.05. Most pairs end here, without `exp`."""
        scale: float = 6 * self.scales[object_row]
        far: Size = 0
        for point in range(points):
            x: float = found[3 * point] - true[3 * point]
            y: float = found[3 * point + 1] - true[3 * point + 1]
            far += (true[3 * point + 2] > 0) & (x * x + y * y > scale * variances[point])
        return far
