"""What the engine needs to know of a task's shapes: their areas, and how to overlap them."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from detscore.kernels.box_overlap import BoxOverlap, SingleBoxOverlap, measure_areas
from detscore.kernels.pairing import Overlap
from detscore.protocols.protocol import Protocol
from detscore.tables.arrays import Bools, Floats, Ints, zeroed
from detscore.tables.detections import GroundTruth, Predictions, Table

UNION_EPSILON = 1e-7  # What Ultralytics adds to the union of two boxes.


class Geometry(ABC):
    """Checks and measures the shapes of two joined tables."""

    predictions_per_piece = 32768
    """How many make a few milliseconds of work."""

    object_areas: Floats
    prediction_areas: Floats
    blank_objects: Bools | None = None
    """Objects that no prediction is required to find, such as people without keypoints."""
    blank_predictions: Bools | None = None
    notes: tuple[str, ...] = ()

    def areas_of(self, rows: Ints) -> Floats:
        """Of these predictions."""
        return self.prediction_areas.take(rows)

    @abstractmethod
    def overlap(self, floor: float) -> Overlap:
        """A kernel for one thread, which may pass over pairs that are below `floor`."""


def box_areas(table: Table, rows: Ints | None = None) -> Floats:
    """Of these rows, or else of all."""
    rows = np.arange(len(table), dtype=np.int32) if rows is None else rows
    areas: Floats = zeroed(rows.shape)
    measure_areas(table.boxes_xywh, rows, areas)
    return areas


def stated_or(stated: Floats | None, derived: Floats) -> Floats:
    if stated is None:
        return derived
    missing = np.isnan(stated)
    return np.where(missing, derived, stated) if missing.any() else stated


class BoxGeometry(Geometry):
    def __init__(self, truth: GroundTruth, predictions: Predictions, protocol: Protocol) -> None:
        self.boxes = truth.boxes_xywh, predictions.boxes_xywh
        self.extra = float(protocol.extra_pixel)
        self.is_single = protocol.arithmetic == "float32"
        # The epsilon is meant for square pixels, and would weigh on shares of an image.
        self.epsilon = 0.0 if truth.normalised else UNION_EPSILON
        lacks_areas = np.isnan(truth.area).any()
        self.object_areas = stated_or(truth.area, box_areas(truth)) if lacks_areas else truth.area
        self.predictions = predictions

    @cached_property
    def prediction_areas(self) -> Floats:  # type: ignore[override]
        return stated_or(self.predictions.area, box_areas(self.predictions))

    def areas_of(self, rows: Ints) -> Floats:
        """Scoring needs only a few at a time, which spares a column of them."""
        stated, derived = self.predictions.area, box_areas(self.predictions, rows)
        return stated_or(None if stated is None else stated.take(rows), derived)

    def overlap(self, floor: float) -> Overlap:
        if self.is_single:
            return SingleBoxOverlap(*self.boxes, self.extra, self.epsilon)
        return BoxOverlap(*self.boxes, self.extra)


class WithAreas(Geometry):
    """Another geometry's shapes, with other values to decide which size ranges hold them."""

    def __init__(self, shapes: Geometry, object_areas: Floats, prediction_areas: Floats) -> None:
        self.shapes = shapes
        self.predictions_per_piece = shapes.predictions_per_piece
        self.object_areas = object_areas
        self.prediction_areas = prediction_areas

    def overlap(self, floor: float) -> Overlap:
        return self.shapes.overlap(floor)
