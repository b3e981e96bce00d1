"""Two joined tables made ready for the engine under one protocol."""

import numpy as np

from detscore.kernels.matching import excuse_unchecked
from detscore.kernels.views import FINDS_NO_GROUP
from detscore.protocols.protocol import Protocol
from detscore.scoring import roles
from detscore.scoring.geometry import BoxGeometry, Geometry
from detscore.scoring.ranking import cut_into_pieces, grouped, rank
from detscore.tables.arrays import Bytes
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError
from detscore.tables.tasks import SHAPE_OF_TASK, Task
from detscore.workers import Workers

NO_CAP = np.iinfo(np.int32).max
OBJECTS_PER_COST = 64  # So many objects in an image add a prediction's usual cost once more.


def cap_of(protocol: Protocol) -> int:
    return min(protocol.max_dets or NO_CAP, NO_CAP)


class Scene:
    """Everything that does not depend on the IoU threshold or the size range."""

    def __init__(
        self,
        truth: GroundTruth,
        predictions: Predictions,
        task: Task,
        protocol: Protocol,
        workers: Workers,
    ) -> None:
        self.truth = truth
        self.predictions = predictions
        self.task = task
        self.protocol = protocol
        self.geometry = geometry = geometry_of(truth, predictions, task, protocol, workers)
        self.roles = roles.object_roles(truth, geometry, protocol)
        image_count = len(truth.images)
        self.objects = grouped(
            truth.image, image_count, roles.dropped_objects(truth, geometry, protocol)
        )

        per_class = protocol.cap_scope == "image and class"
        dropped = roles.dropped_predictions(predictions, geometry, protocol)
        # A cap on the whole image is used up by empty predictions too, as in LVIS.
        self.ranked = grouped(predictions.image, image_count, dropped if per_class else None)
        """The predictions' rows by image, and best first once `rank` has sorted them."""
        self.places = rank(predictions, self.ranked, per_class=per_class, workers=workers)
        if dropped is not None and not per_class:
            self.places[dropped[self.ranked.rows]] = NO_CAP
        self.cap = cap_of(protocol)

        self.checked = None
        """Under federated labels: by image, the classes in which a false positive counts."""
        if protocol.federated:
            image, label = roles.checked_classes(truth, self.objects.rows)
            by_image = grouped(image, image_count)
            self.checked = by_image._replace(rows=label[by_image.rows])
        # Among many objects a prediction may have many pairs, which cost time and memory.
        costs = np.diff(self.ranked.starts) * (1 + np.diff(self.objects.starts) // OBJECTS_PER_COST)
        self.pieces = cut_into_pieces(np.append(0, costs.cumsum()), geometry.predictions_per_piece)

    def flags(self, images: range) -> Bytes:
        """For each position in these images: EXCUSED, FINDS_NO_GROUP, both or neither."""
        rows = self.ranked.rows_in(images)
        flags = np.zeros(len(rows), np.uint8)
        if self.checked:
            excuse_unchecked(
                self.predictions.label,
                len(self.truth.classes),
                self.ranked.bounds(images),
                rows,
                self.checked.bounds(images),
                self.checked.rows,
                flags,
            )
        if self.protocol.crowds == "group":
            # Open Images' evaluator takes a best score of 0 or less for a group that was not hit.
            flags[self.predictions.score[rows] <= 0] |= FINDS_NO_GROUP
        return flags


def geometry_of(
    truth: GroundTruth, predictions: Predictions, task: Task, protocol: Protocol, workers: Workers
) -> Geometry:
    shape = SHAPE_OF_TASK[task]
    if truth.normalised and (need := _need_for_pixels(task, protocol)):
        raise InputError(
            f"{truth.source.name} has normalised coordinates and no image sizes, but {need}. "
            "Give the sizes with --image-sizes, or the pictures with --images."
        )
    if shape is None:
        return BoxGeometry(truth, predictions, protocol)
    if shape == "keypoints":
        from detscore.scoring.pose_geometry import PoseGeometry

        return PoseGeometry(truth, predictions, protocol, workers)
    if shape == "corners":
        from detscore.scoring.oriented_geometry import GaussianGeometry, QuadGeometry

        kind = QuadGeometry if protocol.oriented_overlap == "polygon" else GaussianGeometry
        return kind(truth, predictions)
    from detscore.scoring.mask_geometry import MaskGeometry

    return MaskGeometry(truth, predictions, workers, boundary=task == "boundary")


def _need_for_pixels(task: Task, protocol: Protocol) -> str | None:
    """Plain IoU is the same in a stretched image. These are not."""
    if task == "bbox":
        adds = f"the protocol {protocol.name} adds a pixel to every box"
        return adds if protocol.extra_pixel else None
    if task == "obb":
        return "ProbIoU is measured in pixels" if protocol.oriented_overlap == "probiou" else None
    return f"{SHAPE_OF_TASK[task]} are compared in pixels"
