"""Settles the cap on predictions, once, on the whole ground truth."""

from dataclasses import replace

import numpy as np

from detscore.protocols.protocol import Protocol
from detscore.tables.detections import GroundTruth
from detscore.tables.errors import quoted


def settled_cap(
    truth: GroundTruth, protocol: Protocol, *, class_agnostic: bool
) -> tuple[Protocol, tuple[str, ...]]:
    """The protocol with its cap lifted, and a note, if the cap would cut a perfect model."""
    cap, fixed = protocol.max_dets, replace(protocol, lifts_cap=False)
    if not protocol.lifts_cap or cap is None:
        return fixed, ()
    crowded = np.bincount(truth.image, minlength=1) > cap
    if not crowded.any():
        return fixed, ()
    # Crowds and people without keypoints need no prediction of their own.
    required = crowded.take(truth.image) & ~truth.crowd
    if protocol.difficult != "count":
        required &= ~truth.difficult
    if truth.keypoints and protocol.blank_poses != "miss":
        from detscore.scoring.pose_geometry import blank_poses

        required &= ~blank_poses(truth)
    per_class = protocol.cap_scope == "image and class" and not class_agnostic
    rows = np.flatnonzero(required)
    cells = truth.image[rows].astype(np.int64) * len(truth.classes) + truth.label[rows] * per_class
    distinct, counts = np.unique(cells, return_counts=True)
    if counts.max(initial=0) <= cap:
        return fixed, ()
    image, label = divmod(int(distinct[counts.argmax()]), len(truth.classes))
    of_class = f" of the class {quoted(truth.classes.names[label])}" if per_class else ""
    lifted = None if protocol.lifted_cap == "none" else int(counts.max())
    outcome = (
        f"the cap is {lifted:,}."
        if lifted
        else f"there is no cap. --max-dets {cap} gives pycocotools' number."
    )
    note = (
        f"Image {quoted(truth.images.keys[image])} holds {counts.max():,} objects{of_class}, more "
        f"than the cap of {cap} predictions, so {outcome}"
    )
    return replace(fixed, max_dets=lifted), (note,)
