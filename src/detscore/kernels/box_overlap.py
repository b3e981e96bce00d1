"""The overlap of upright boxes, with each reference tool's order of operations."""

import cython

if not cython.compiled:
    from detscore.kernels.pairing import Overlap
    from detscore.kernels.views import (
        ConstFloatPointer,
        FloatRows,
        Ints,
        OutFloats,
        Single,
        Size,
    )


def measure_areas(boxes_xywh: FloatRows, rows: Ints, areas: OutFloats) -> None:
    """Of these rows. A box with a negative side has no area, unless both are negative."""
    with cython.nogil:
        for at in range(rows.shape[0]):
            areas[at] = max(boxes_xywh[rows[at], 2] * boxes_xywh[rows[at], 3], 0.0)


@cython.final
@cython.cclass
class BoxOverlap(Overlap):
    """IoU of xywh boxes in doubles. `extra` is added to every width and height."""

    def __init__(self, objects_xywh: FloatRows, predictions_xywh: FloatRows, extra: float) -> None:
        Overlap.__init__(self, objects_xywh, predictions_xywh, extra)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def measure(
        self, prediction: Size, object_row: Size, slot: Size, region: cython.bint, floor: float
    ) -> float:
        found: ConstFloatPointer = cython.address(self.prediction_hulls[prediction, 0])
        true: ConstFloatPointer = cython.address(self.object_hulls[object_row, 0])
        extra: float = self.margin
        width: float = min(found[0] + found[2], true[0] + true[2]) - max(found[0], true[0]) + extra
        height: float = min(found[1] + found[3], true[1] + true[3]) - max(found[1], true[1]) + extra
        if width <= 0 or height <= 0:
            return 0
        shared: float = width * height
        union: float = (found[2] + extra) * (found[3] + extra)
        if not region:
            union = union + (true[2] + extra) * (true[3] + extra) - shared
        return shared / union if union > 0 else 0


@cython.final
@cython.cclass
class SingleBoxOverlap(Overlap):
    """IoU from the corners in 32-bit floats, with `epsilon` added to the union."""

    epsilon: Single

    def __init__(
        self, objects_xywh: FloatRows, predictions_xywh: FloatRows, extra: float, epsilon: float
    ) -> None:
        Overlap.__init__(self, objects_xywh, predictions_xywh, extra)
        self.epsilon = epsilon

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def measure(
        self, prediction: Size, object_row: Size, slot: Size, region: cython.bint, floor: float
    ) -> float:
        extra: Single = self.margin
        shared: Single = 1
        found_area: Single = 1
        true_area: Single = 1
        for axis in range(2):
            found: ConstFloatPointer = cython.address(self.prediction_hulls[prediction, axis])
            true: ConstFloatPointer = cython.address(self.object_hulls[object_row, axis])
            found_start: Single = found[0]
            found_end: Single = found[0] + found[2]
            true_start: Single = true[0]
            true_end: Single = true[0] + true[2]
            side: Single = min(found_end, true_end) - max(found_start, true_start) + extra
            if not side > 0:
                return 0
            shared *= side
            found_area *= found_end - found_start + extra
            true_area *= true_end - true_start + extra
        union: Single = (found_area if region else true_area + found_area - shared) + self.epsilon
        overlap: Single = shared / union
        return overlap if overlap > 0 else 0
