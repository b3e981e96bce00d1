"""Object keypoint similarity (OKS). A pose is a slice of x, y, flag triples."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.pairing import Overlap
    from detscore.kernels.views import (
        FIXED_POINT_UNITS,
        INFINITY,
        ConstFloatPointer,
        FloatPointer,
        FloatRows,
        Floats,
        Ints,
        Longs,
        OutFloatRows,
        OutFloats,
        OutInts,
        Singles,
        Size,
        exp,
        isfinite,
    )


@cython.final
@cython.cclass
class PoseReader:
    """Reads a column of poses, stored wide or narrow. Each thread needs its own."""

    doubles: Floats
    singles: Singles
    units: Ints
    starts: Longs
    stops: Longs
    unpacked: OutFloats
    unpacked_row: Size

    def __init__(self, values: Any, starts: Longs, stops: Longs, longest: Size) -> None:
        self.starts = starts
        self.stops = stops
        # Two of the three are empty.
        self.doubles = values if values.dtype == np.float64 else np.empty(0)
        self.singles = values if values.dtype == np.float32 else np.empty(0, np.float32)
        self.units = values if values.dtype == np.int32 else np.empty(0, np.int32)
        self.unpacked = np.empty(longest + 1)
        self.unpacked_row = -1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def points(self, row: Size) -> Size:
        count: Size = self.stops[row] - self.starts[row]
        return count // 3

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def triples(self, row: Size) -> ConstFloatPointer:
        """Valid until the next row is read."""
        start: Size = self.starts[row]
        count: Size = self.stops[row] - start
        if count and self.doubles.shape[0]:
            return cython.address(self.doubles[start])
        unpacked: FloatPointer = cython.address(self.unpacked[0])
        if row == self.unpacked_row:
            return unpacked
        for at in range(count if self.singles.shape[0] else 0):
            unpacked[at] = self.singles[start + at]
        for at in range(count if self.units.shape[0] else 0):
            unpacked[at] = cython.cast(cython.double, self.units[start + at]) / FIXED_POINT_UNITS
        self.unpacked_row = row
        return unpacked

    def measure(
        self, first: Size, flagged_only: cython.bint, boxes_xywh: OutFloatRows, flagged: OutInts
    ) -> None:
        """For the rows from `first` on: the extent, and how many flags are above 0.

        That count is -1 if a number is not finite.
        """
        with cython.nogil:
            for offset in range(flagged.shape[0]):
                left: float = INFINITY
                upper: float = INFINITY
                right: float = -INFINITY
                lower: float = -INFINITY
                count: Size = 0
                zero_if_finite: float = 0
                triples: ConstFloatPointer = self.triples(first + offset)
                for point in range(self.points(first + offset)):
                    x: float = triples[3 * point]
                    y: float = triples[3 * point + 1]
                    flag: float = triples[3 * point + 2]
                    zero_if_finite += 0 * x + 0 * y + 0 * flag
                    count += flag > 0
                    if not flagged_only or flag > 0:
                        left, right = min(left, x), max(right, x)
                        upper, lower = min(upper, y), max(lower, y)
                if left > right:
                    left = right = upper = lower = 0
                boxes_xywh[offset, 0], boxes_xywh[offset, 2] = left, right - left
                boxes_xywh[offset, 1], boxes_xywh[offset, 3] = upper, lower - upper
                flagged[offset] = count if isfinite(zero_if_finite) else -1


@cython.final
@cython.cclass
class KeypointOverlap(Overlap):
    """`variances` are the (2 sigma)**2 of every skeleton, and `scales` the objects' areas.

    An object with no flagged point is measured against its `surroundings`, as x0, y0, x1, y1.
    """

    objects: PoseReader
    flagged: Ints
    scales: Floats
    surroundings: FloatRows
    variances: Floats
    variance_starts: Longs
    predictions: PoseReader

    def __init__(
        self,
        object_hulls: FloatRows,
        objects: PoseReader,
        flagged: Ints,
        scales: Floats,
        surroundings: FloatRows,
        variances: Floats,
        variance_starts: Longs,
        prediction_hulls: FloatRows,
        predictions: PoseReader,
    ) -> None:
        Overlap.__init__(self, object_hulls, prediction_hulls, 0)
        self.objects = objects
        self.flagged = flagged
        self.scales = scales
        self.surroundings = surroundings
        self.variances = variances
        self.variance_starts = variance_starts
        self.predictions = predictions

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def measure(
        self, prediction: Size, object_row: Size, slot: Size, region: cython.bint, floor: float
    ) -> float:
        points: Size = self.objects.points(object_row)
        if points == 0:
            return 0
        true: ConstFloatPointer = self.objects.triples(object_row)
        found: ConstFloatPointer = self.predictions.triples(prediction)
        variances: ConstFloatPointer = cython.address(
            self.variances[self.variance_starts[object_row]]
        )
        around: ConstFloatPointer = cython.address(self.surroundings[object_row, 0])
        flagged: Size = self.flagged[object_row]
        count: Size = flagged if flagged else points
        # Each point adds at most 1, so stop once more has been lost than the floor allows.
        may_lose: float = count * (1 - floor) + 1e-6
        # A far point loses at least 0.95.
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
