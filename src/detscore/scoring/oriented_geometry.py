"""Oriented boxes as the engine's shapes: as quadrilaterals, or as Gaussians."""

from typing import NamedTuple

import numpy as np

from detscore.kernels.gaussian_overlap import GaussianOverlap, fit_gaussians
from detscore.kernels.pairing import Overlap
from detscore.kernels.quad_overlap import QuadOverlap, quad_areas
from detscore.scoring.geometry import Geometry, stated_or
from detscore.tables.arrays import Floats
from detscore.tables.detections import GroundTruth, Predictions, Table


class Quads(NamedTuple):
    hulls: Floats
    corners: Floats
    areas: Floats


class QuadGeometry(Geometry):
    predictions_per_piece = 8192

    def __init__(self, truth: GroundTruth, predictions: Predictions) -> None:
        self.true, self.found = _quads(truth), _quads(predictions)
        self.object_areas = stated_or(truth.area, self.true.areas)
        self.prediction_areas = self.found.areas

    def overlap(self, floor: float) -> Overlap:
        return QuadOverlap(*self.true, *self.found)


class GaussianGeometry(QuadGeometry):
    def __init__(self, truth: GroundTruth, predictions: Predictions) -> None:
        super().__init__(truth, predictions)
        self.gaussians = _gaussians(self.true.corners), _gaussians(self.found.corners)
        self._hulls: dict[float, list[Floats]] = {}

    def overlap(self, floor: float) -> Overlap:
        if floor not in self._hulls:
            self._hulls[floor] = [_gaussian_hulls(each, floor) for each in self.gaussians]
        (true_hulls, found_hulls), (true, found) = self._hulls[floor], self.gaussians
        return GaussianOverlap(true_hulls, true, found_hulls, found)


def _quads(table: Table) -> Quads:
    assert table.corners is not None
    corners, areas = table.corners.reshape(-1, 8), np.empty(len(table))
    quad_areas(corners, areas)
    table.refuse(~np.isfinite(areas), "has no four corners. Score boxes with --task bbox.")
    return Quads(table.boxes_xywh, corners, areas)


def _gaussians(corners: Floats) -> Floats:
    gaussians = np.empty((len(corners), 5))
    fit_gaussians(corners, gaussians)
    return gaussians


def _gaussian_hulls(gaussians: Floats, floor: float) -> Floats:
    """Shapes that do not touch still have a ProbIoU, so the hulls depend on the floor.

    Along each axis, the Bhattacharyya distance is at least (gap / (2 * summed deviations)) ** 2.
    """
    # The small additions keep rounding from losing a pair, and the hulls finite.
    farthest = -np.log(max(floor * (2 - floor), 1e-300)) + 1e-6
    reach = 2.01 * np.sqrt(farthest * gaussians[:, 2:4])
    return np.hstack([gaussians[:, :2] - reach, 2 * reach])
