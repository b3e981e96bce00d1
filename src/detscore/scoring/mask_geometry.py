"""Masks as the engine's shapes, for mask AP and boundary AP."""

import numpy as np

from detscore.kernels.mask_overlap import MaskOverlap
from detscore.kernels.pairing import Overlap
from detscore.kernels.views import NO_MASK, POLYGONS
from detscore.scoring.geometry import Geometry, stated_or
from detscore.tables.arrays import Bools, Floats, Ints
from detscore.tables.detections import GroundTruth, Predictions, Table
from detscore.tables.errors import InputError
from detscore.tables.mask_measures import measured_masks
from detscore.tables.masks import Masks, whole_sizes
from detscore.workers import Workers

BAND_SHARE = 0.02  # Of the image's diagonal.


class MaskGeometry(Geometry):
    predictions_per_piece = 2048

    def __init__(
        self, truth: GroundTruth, predictions: Predictions, workers: Workers, *, boundary: bool
    ) -> None:
        canvases = _canvases(truth, predictions)
        # A labelled polygon that states its area is filled only if a prediction comes near it.
        self.objects = measured_masks(truth, canvases, np.isnan(truth.area), workers)
        self.found = measured_masks(predictions, canvases, np.ones(len(predictions), bool), workers)
        assert self.objects.boxes_xywh is not None
        assert self.objects.areas is not None
        assert self.found.areas is not None
        # Rounding can put a filled pixel just outside the box of the vertices.
        self.object_hulls: Floats = self.objects.boxes_xywh + np.array([-1, -1, 2, 2])
        self.object_areas = stated_or(truth.area, np.fmax(self.objects.areas, 0))
        self.prediction_areas = self.found.areas
        # A polygon that could not be filled has no area. Testing first spares a copy.
        if np.isnan(self.prediction_areas).any():
            self.prediction_areas = np.fmax(self.found.areas, 0)
        self.depths = _band_depths(self.found.sizes) if boundary else np.empty(0, np.int32)
        self.readers = self.objects.reader(), self.found.reader()
        self.notes = truth.row_notes(
            ~self.objects.drawn, "label", "with an empty segmentation, which nothing can match."
        )

    def overlap(self, floor: float) -> Overlap:
        assert self.found.boxes_xywh is not None
        objects, found = self.readers
        return MaskOverlap(
            objects,
            self.object_hulls,
            found,
            self.found.boxes_xywh,
            self.prediction_areas,
            self.depths,
        )


def _band_depths(sizes: Ints) -> Ints:
    """Halves round to even, as in the reference: 12 for the 12.5 of a 500 x 375 image."""
    diagonals = np.sqrt((sizes.astype(np.float64) ** 2).sum(axis=1))
    depths: Ints = np.maximum(np.rint(BAND_SHARE * diagonals), 1).astype(np.int32)
    return depths


def _canvases(truth: GroundTruth, predictions: Predictions) -> Ints:
    """The height and width that all masks of an image must have.

    It is the image's stated size, unless all its labels are run lengths with a size of their own.
    """
    true, found = _masks(truth), _masks(predictions)
    canvases = whole_sizes(truth.images.sizes[:, ::-1])
    has_polygons = np.zeros(len(canvases), bool)
    has_polygons[truth.image[(true.forms == POLYGONS) & true.drawn]] = True
    _adopt(canvases, truth, true.has_runs & ~(has_polygons & (canvases[:, 0] > 0))[truth.image])
    if not canvases.all():
        _adopt(canvases, predictions, found.has_runs & (canvases[predictions.image, 0] == 0))
    labelled = np.zeros(len(canvases), bool)
    labelled[truth.image] = True
    for table, masks in ((truth, true), (predictions, found)):
        expected = canvases.take(table.image, axis=0)
        if np.array_equal(masks.sizes, expected) and canvases.all():
            continue  # The usual case, in one comparison.
        differs = (masks.sizes[:, 0] != expected[:, 0]) | (masks.sizes[:, 1] != expected[:, 1])
        unequal = masks.has_runs & differs & labelled[table.image] & (masks.sizes[:, 0] > 0)
        if unequal.any():
            row = int(unequal.argmax())
            raise InputError(
                f"{table.describe(row)} has a mask of size {masks.sizes[row].tolist()}, but its "
                f"image and labels have the size {expected[row].tolist()} (height, width). "
                "Resize masks to the original image."
            )
        table.refuse(
            (expected[:, 0] == 0) & ~masks.has_runs & masks.drawn,
            "has polygons, which cannot be filled since their image has no width and height. "
            "Give --image-sizes, or score boxes with --task bbox.",
        )
    return canvases


def _masks(table: Table) -> Masks:
    assert table.masks is not None
    table.refuse(table.masks.forms == NO_MASK, "has no segmentation. Score boxes with --task bbox.")
    return table.masks


def _adopt(canvases: Ints, table: Table, rows: Bools) -> None:
    """Gives each image the size of its first mask among `rows`."""
    chosen = np.flatnonzero(rows)[::-1]
    canvases[table.image[chosen]] = _masks(table).sizes[chosen]
