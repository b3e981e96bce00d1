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
    objects = [all_objects[object_images == each] for each in sampled.tolist()]
    rows = [all_rows[row_images == each][:MOST_VOTERS] for each in sampled.tolist()]
    if score is not None:
        rows = [best[: len(own)] for best, own in zip(rows, objects, strict=True)]
    if not rows:
        return np.zeros(len(readings), np.int64), 0
    boxes, labels = zip(*(reading(np.concatenate(rows)) for reading in readings), strict=True)
    # From here on, arrays have a row for each voter, and in it an entry for each reading.
    cuts = np.cumsum([len(each) for each in rows[:-1]], dtype=np.int64)
    parts = np.split(np.nan_to_num(np.stack(boxes, axis=1)), cuts)
    classes = [None] * len(rows) if labels[0] is None else np.split(np.stack(labels, axis=1), cuts)
    fits = np.vstack([_fits(truth, *image) for image in zip(objects, parts, classes, strict=True)])
    best = (fits == fits.max(axis=1, keepdims=True)) & (fits >= LEAST_OVERLAP)
    perfect = sum(map(min, map(len, objects), map(len, rows)))
    return best[best.sum(axis=1) == 1].sum(axis=0), perfect


def clear_winner(votes: Longs) -> int | None:
    best = int(votes.argmax())
    return best if votes[best] >= max(OVERWHELMING * (votes.sum() - votes[best]), 1) else None


def _fits(truth: GroundTruth, objects: Longs, boxes_xywh: Floats, label: Ints | None) -> Floats:
    """Each box's best overlap with one of the objects."""
    overlaps = np.empty((*boxes_xywh.shape[:2], len(objects)))
    BoxOverlap(truth.boxes_xywh[objects], boxes_xywh.reshape(-1, 4), 0).all_pairs(
        np.zeros(len(objects), np.uint8), overlaps.reshape(-1, len(objects))
    )
    if label is not None:
        overlaps *= label[..., None] == truth.label[objects]
    best: Floats = overlaps.max(axis=2)
    return best
