"""Mask IoU and boundary IoU. A mask is decoded only for a pair that may reach the floor."""

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.intervals import Intervals
    from detscore.kernels.mask_reading import MaskReader
    from detscore.kernels.pairing import Overlap
    from detscore.kernels.views import (
        FloatRows,
        Floats,
        Ints,
        Long,
        LongPointer,
        OutLongRows,
        Size,
        Void,
    )

# What is known of a decoded shape: a slice of the stack and an area, for its mask and its band.
FIRST = cython.declare(cython.const[cython.Py_ssize_t], 0)
STOP = cython.declare(cython.const[cython.Py_ssize_t], 1)
PIXELS = cython.declare(cython.const[cython.Py_ssize_t], 2)
BAND = cython.declare(cython.const[cython.Py_ssize_t], 3)


@cython.final
@cython.cclass
class MaskOverlap(Overlap):
    """With `depths`, one band depth per prediction, the smaller of mask and band IoU.

    The stack holds the image's decoded objects, and on top of them the current prediction.
    """

    objects: MaskReader
    predictions: MaskReader
    prediction_areas: Floats
    depths: Ints
    stack: Intervals
    decoded: OutLongRows  # Row 0 is the current prediction; then the objects, by slot.
    current: Size
    objects_top: Size

    def __init__(
        self,
        objects: MaskReader,
        object_hulls: FloatRows,
        predictions: MaskReader,
        prediction_hulls: FloatRows,
        prediction_areas: Floats,
        depths: Ints,
    ) -> None:
        Overlap.__init__(self, object_hulls, prediction_hulls, 0)
        self.objects = objects
        self.predictions = predictions
        self.prediction_areas = prediction_areas
        self.depths = depths
        self.stack = Intervals()
        self.decoded = np.empty((64, 6), np.int64)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def start_image(self, object_count: Size) -> cython.int:
        if object_count >= self.decoded.shape[0]:
            with cython.gil:
                self.decoded = np.empty((2 * object_count, 6), np.int64)
        for slot in range(object_count):
            self.decoded[slot + 1, FIRST] = -1
        self.current = -1
        self.objects_top = 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def measure(
        self, prediction: Size, object_row: Size, slot: Size, region: cython.bint, floor: float
    ) -> float:
        area: float = self.prediction_areas[prediction]
        most: float = min(area, self.shared_hull_area(prediction, object_row))
        # The union is at least the prediction, and the intersection at most `most`.
        if most <= 0 or most / area < floor:
            return 0
        true: LongPointer = cython.address(self.decoded[slot + 1, 0])
        found: LongPointer = cython.address(self.decoded[0, 0])
        if true[FIRST] < 0:
            self.stack.top = self.objects_top
            self._decode(self.objects, object_row, true)
            true[PIXELS] = self.stack.area(true[FIRST], true[STOP])
            self._keep_as_object()
        most = min(most, true[PIXELS])
        if most == 0 or most / (area if region else area + true[PIXELS] - most) < floor:
            return 0
        self._decode_prediction(prediction)
        overlap: float = self._iou(found, true, region)
        if self.depths.shape[0] == 0 or region or overlap < floor:
            return overlap
        if true[BAND + FIRST] < 0:
            self.stack.top = self.objects_top
            self._decode_band(prediction, true)
            self._keep_as_object()
            self._decode_prediction(prediction)
        if found[BAND + FIRST] < 0:
            self._decode_band(prediction, found)
        return min(overlap, self._iou(found + BAND, true + BAND, False))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _keep_as_object(self) -> Void:
        self.objects_top = self.stack.top
        self.current = -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _decode_prediction(self, prediction: Size) -> cython.int:
        if self.current != prediction:
            self.stack.top = self.objects_top
            self._decode(self.predictions, prediction, cython.address(self.decoded[0, 0]))
            self.decoded[0, PIXELS] = cython.cast(Long, self.prediction_areas[prediction])
            self.current = prediction
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _decode(self, masks: MaskReader, row: Size, shape: LongPointer) -> cython.int:
        shape[FIRST] = self.stack.top
        masks.push(self.stack, row)
        shape[STOP] = self.stack.top
        shape[BAND + FIRST] = -1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _decode_band(self, prediction: Size, shape: LongPointer) -> cython.int:
        height: Long = self.predictions.sizes[prediction, 0]
        shape[BAND + FIRST] = self.stack.top
        self.stack.push_band(shape[FIRST], shape[STOP], height, self.depths[prediction])
        shape[BAND + STOP] = self.stack.top
        shape[BAND + PIXELS] = self.stack.area(shape[BAND + FIRST], shape[BAND + STOP])
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _iou(self, found: LongPointer, true: LongPointer, region: cython.bint) -> float:
        shared: float = self.stack.shared(found[FIRST], found[STOP], true[FIRST], true[STOP])
        if shared == 0:
            return 0
        union: float = found[PIXELS] if region else found[PIXELS] + true[PIXELS] - shared
        return shared / union
