"""Poses as the engine's shapes."""

import numpy as np

from detscore.kernels.keypoint_overlap import KeypointOverlap, PoseReader
from detscore.kernels.pairing import Overlap
from detscore.protocols.protocol import Protocol
from detscore.protocols.skeletons import BODY_SHARE, class_sigmas
from detscore.scoring.geometry import Geometry, box_areas, stated_or
from detscore.tables.arrays import Bools, Floats, Ints, Longs
from detscore.tables.detections import GroundTruth, Predictions, Table
from detscore.tables.errors import InputError, quoted
from detscore.tables.pose_measures import pose_extents
from detscore.tables.ragged import Ragged
from detscore.workers import ONE_THREAD, Workers

EPSILON = 2.0**-52  # What pycocotools adds to an object's area.


class PoseGeometry(Geometry):
    predictions_per_piece = 4096

    def __init__(
        self, truth: GroundTruth, predictions: Predictions, protocol: Protocol, workers: Workers
    ) -> None:
        assert truth.keypoints is not None
        assert predictions.keypoints is not None
        self.true, self.found = truth.keypoints, predictions.keypoints
        sizes = _skeleton_sizes(truth)
        for table in (truth, predictions):
            _refuse_other_sizes(table, sizes)
        self.longest = max(poses.lengths.max(initial=0) for poses in (self.true, self.found))
        extents, self.flagged = pose_extents(truth, workers, flagged_only=True)
        self.prediction_hulls, found_flags = pose_extents(predictions, workers, flagged_only=False)

        stated = truth.area if protocol.pose_area == "stated" else None
        self.object_areas = stated_or(stated, box_areas(truth) * BODY_SHARE)
        self.prediction_areas = stated_or(predictions.area, box_areas(predictions))
        self.blank_objects = blank_poses(truth, self.flagged) & (protocol.blank_poses != "miss")
        if protocol.blank_poses == "miss":
            self.true = self.true.only(self.flagged > 0)
        self.blank_predictions = found_flags == 0

        # pycocotools measures an object without flagged points against its box, three times as wide
        # and high. The kernel takes that as corners, and the hulls as xywh.
        x, y, width, height = truth.boxes_xywh.T
        self.surroundings = np.column_stack([x - width, y - height, x + width * 2, y + height * 2])
        around = np.column_stack([x - width, y - height, width * 3, height * 3])
        self.extents = np.where(self.flagged[:, None] > 0, extents, around)

        points = sizes // 3
        variances = [_variances(truth, *each, protocol) for each in enumerate(points.tolist())]
        by_class = Ragged.from_lengths(np.concatenate([[], *variances]), points)
        self.variances = by_class[truth.label]
        self.widest: Floats = np.array([each.max(initial=0) for each in variances])[truth.label]
        self.scales = self.object_areas + EPSILON
        self._hulls: dict[float, Floats] = {}

    def overlap(self, floor: float) -> Overlap:
        if floor not in self._hulls:
            self._hulls[floor] = self._object_hulls(floor)
        return KeypointOverlap(
            self._hulls[floor],
            PoseReader(*self.true.arrays, self.longest),
            self.flagged,
            self.scales,
            self.surroundings,
            self.variances.values,
            self.variances.starts,
            self.prediction_hulls,
            PoseReader(*self.found.arrays, self.longest),
        )

    def _object_hulls(self, floor: float) -> Floats:
        """Farther than `reach` from an object, every point scores below the floor."""
        # The small additions keep rounding from losing a pair, and the hulls finite.
        reach = np.sqrt(2 * self.widest * self.scales * -np.log(max(floor, 1e-300))) + 1e-6
        hulls: Floats = np.outer(1.001 * reach, [-1, -1, 2, 2])
        hulls += self.extents
        return hulls


def blank_poses(truth: GroundTruth, flagged: Ints | None = None) -> Bools:
    """The objects with no keypoints, by their `num_keypoints` or else by their flags."""
    assert truth.keypoints is not None
    if flagged is None:
        _, flagged = pose_extents(truth, ONE_THREAD, flagged_only=True)
    blank: Bools = (stated_or(truth.keypoint_count, flagged.astype(np.float64)) == 0) | (
        truth.keypoints.lengths == 0
    )
    return blank


def _variances(truth: GroundTruth, label: int, points: int, protocol: Protocol) -> Floats:
    if not points:
        return np.empty(0)
    uniform = protocol.unknown_skeletons == "uniform"
    return (2 * class_sigmas(truth.classes, label, points, protocol.sigmas, uniform=uniform)) ** 2


def _skeleton_sizes(truth: GroundTruth) -> Longs:
    """How many numbers a pose of each class has; 0 for a class without labelled poses."""
    assert truth.keypoints is not None
    lengths = truth.keypoints.lengths
    sizes = np.zeros(len(truth.classes), np.int64)
    names = truth.classes.attribute("keypoints")
    for label in np.flatnonzero(np.bincount(truth.label[lengths > 0])).tolist():
        counts = np.bincount(lengths[(truth.label == label) & (lengths > 0)])
        named = 3 * len(names[label]) if isinstance(names[label], list | tuple) else 0
        # Tools often copy COCO's names into files of another skeleton, so the labels decide.
        sizes[label] = named if 0 < named < len(counts) and counts[named] else counts.argmax()
    return sizes


def _refuse_other_sizes(table: Table, sizes: Longs) -> None:
    assert table.keypoints is not None
    lengths, expected = table.keypoints.lengths, sizes[table.label]
    wrong = (lengths != expected) & (expected > 0)
    if isinstance(table, GroundTruth):
        wrong &= lengths > 0
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"{table.describe(row)} has {lengths[row]} numbers as its keypoints, but the class "
            f"{quoted(table.classes.names[table.label[row]])} has {expected[row] // 3} keypoints, "
            f"which take {expected[row]} (x, y and a flag for each)."
        )
