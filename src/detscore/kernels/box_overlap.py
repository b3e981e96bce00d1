"""The overlap of upright boxes, with each reference tool's order of operations."""

import cython

if not cython.compiled:
    from detscore.kernels.pairing import Overlap
    from detscore.kernels.views import ConstFloatPointer, FloatRows, Size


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
