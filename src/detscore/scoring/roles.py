"""The part that each object and each prediction plays under a protocol."""

from math import inf

import numpy as np

from detscore.kernels.views import COMPETES, COUNTED, LAST_RESORT, REGION, REUSABLE
from detscore.protocols.protocol import Protocol
from detscore.scoring.geometry import Geometry
from detscore.tables.arrays import Bools, Bytes, Ints, Longs
from detscore.tables.checks import repeated_rows
from detscore.tables.detections import GroundTruth, Predictions

ABSORBS_ONE = LAST_RESORT
CROWD_ROLES = {
    "absorb": LAST_RESORT | REUSABLE | REGION,
    "group": LAST_RESORT | REUSABLE | REGION | COUNTED,
}
DIFFICULT_ROLES = {"absorb-one": ABSORBS_ONE, "compete": COMPETES | REUSABLE}


def object_roles(truth: GroundTruth, geometry: Geometry, protocol: Protocol) -> Bytes:
    # Under best-any, an object outside a size range still draws the predictions that it overlaps.
    regular = COUNTED | COMPETES if protocol.matching == "best-any" else COUNTED
    roles = np.full(len(truth), regular, np.uint8)
    if protocol.difficult in DIFFICULT_ROLES:
        roles[truth.difficult] = DIFFICULT_ROLES[protocol.difficult]
    if protocol.honours_ignore:
        roles[truth.marked_ignore] = ABSORBS_ONE
    if geometry.blank_objects is not None:
        roles[geometry.blank_objects] = ABSORBS_ONE
    if protocol.crowds in CROWD_ROLES:
        roles[truth.crowd] = CROWD_ROLES[protocol.crowds]
    return roles


def dropped_objects(truth: GroundTruth, geometry: Geometry, protocol: Protocol) -> Bools:
    dropped = truth.crowd & (protocol.crowds == "drop")
    if protocol.drops_empty and geometry.blank_objects is None:
        dropped |= geometry.object_areas <= 0
    if protocol.repeated_labels == "drop":
        dropped[~dropped] = repeated_rows(truth[~dropped])
    return dropped


def dropped_predictions(
    predictions: Predictions, geometry: Geometry, protocol: Protocol
) -> Bools | None:
    dropped = np.zeros(len(predictions), bool)
    if protocol.drops_empty:
        blank = geometry.blank_predictions
        dropped |= geometry.prediction_areas <= 0 if blank is None else blank
    if protocol.drops_flat:
        dropped |= (predictions.boxes_xywh[:, 2] <= 0) | (predictions.boxes_xywh[:, 3] <= 0)
    if protocol.score_floor > -inf:
        dropped |= predictions.score <= protocol.score_floor
    return dropped if dropped.any() else None


def checked_classes(truth: GroundTruth, object_rows: Ints) -> tuple[Ints, Ints]:
    """The images and classes in which a false positive counts under federated labels."""

    def cells(image: Ints, label: Ints) -> Longs:
        return image.astype(np.int64) * len(truth.classes) + label

    checked = cells(truth.image[object_rows], truth.label[object_rows])
    if truth.verified:
        checked = np.concatenate([checked, cells(*truth.verified)])
    if truth.incomplete:
        checked = checked[~np.isin(checked, cells(*truth.incomplete))]
    image, label = np.divmod(checked, max(len(truth.classes), 1))
    return image.astype(np.int32), label.astype(np.int32)
