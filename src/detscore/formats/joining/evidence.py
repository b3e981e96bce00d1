"""Weighs rival readings of the predictions by how well each fits the labelled boxes."""

from collections.abc import Callable, Sequence

import numpy as np

from detscore.kernels.box_overlap import BoxOverlap
from detscore.tables.arrays import Floats, Ints, Longs
from detscore.tables.detections import GroundTruth

SAMPLED_IMAGES = 100
MOST_VOTERS = 30
"""In one image."""
LEAST_OVERLAP = 0.5
OVERWHELMING = 4
"""Times the votes of all other readings."""

Reading = Callable[[Longs], tuple[Floats, Ints | None]]
"""Gives some rows' boxes, and their classes if those are to agree with the labels'."""


def votes_for(
    readings: Sequence[Reading], truth: GroundTruth, image: Ints, score: Floats | None = None
) -> tuple[Longs, int]:
    """Each sampled prediction votes for the one reading under which it fits a label best.

    Also gives the votes that a perfect model would cast.
    """
    count = len(truth.images)
    shared = np.flatnonzero(
        (np.bincount(truth.image, minlength=count) > 0) & (np.bincount(image, minlength=count) > 0)
    )
    sampled = shared[:: len(shared) // SAMPLED_IMAGES + 1]
    chosen = np.zeros(count, bool)
    chosen[sampled] = True
    all_objects, all_rows = np.flatnonzero(chosen[truth.image]), np.flatnonzero(chosen[image])
    if score is not None:
        all_rows = all_rows[np.argsort(-score[all_rows], kind="stable")]
    object_images, row_images = truth.image[all_objects], image[all_rows]
    votes, voters = np.zeros(len(readings), np.int64), 0
    for each in sampled.tolist():
        objects = all_objects[object_images == each]
        rows = all_rows[row_images == each][
            : MOST_VOTERS if score is None else min(len(objects), MOST_VOTERS)
        ]
        fits = np.array([_fits(truth, objects, *reading(rows)) for reading in readings])
        best = (fits == fits.max(axis=0)) & (fits >= LEAST_OVERLAP)
        votes += (best & (best.sum(axis=0) == 1)).sum(axis=1)
        voters += min(len(objects), len(rows))
    return votes, voters


def clear_winner(votes: Longs) -> int | None:
    best = int(votes.argmax())
    return best if votes[best] >= max(OVERWHELMING * (votes.sum() - votes[best]), 1) else None


def _fits(truth: GroundTruth, objects: Longs, boxes_xywh: Floats, label: Ints | None) -> Floats:
    overlaps = np.empty((len(boxes_xywh), len(objects)))
    BoxOverlap(truth.boxes_xywh[objects], np.nan_to_num(boxes_xywh), 0).all_pairs(
        np.zeros(len(objects), np.uint8), overlaps
    )
    if label is not None:
        overlaps *= label[:, None] == truth.label[objects]
    best: Floats = overlaps.max(axis=1)
    return best
