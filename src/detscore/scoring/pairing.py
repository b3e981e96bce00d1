"""The first stage: from shapes to the sparse overlaps that reach a floor."""

from typing import NamedTuple

import numpy as np

from detscore.kernels.pairing import Pairing
from detscore.scoring.scene import Scene
from detscore.tables.arrays import Floats, Ints, Longs
from detscore.tables.errors import InputError, quoted

MAX_PAIRS = 1 << 24  # In one image.


class Pairs(NamedTuple):
    """Prediction `i` overlaps `objects[starts[i]:starts[i + 1]]`, which are in input order.

    Both sides are numbered by position within one range of images.
    """

    starts: Longs
    objects: Ints
    overlaps: Floats


def pair(scene: Scene, images: range, floor: float, *, class_blind: bool = False) -> Pairs:
    positions = scene.ranked.positions(images)
    rows = scene.ranked.rows[positions]
    starts = np.zeros(len(rows) + 1, np.int64)
    kernel = Pairing(
        scene.geometry.overlap(floor),
        floor,
        scene.objects.rows,
        scene.truth.label,
        scene.roles,
        scene.predictions.label,
        len(scene.truth.classes),
        class_blind,
    )
    overfull = kernel.run(
        scene.objects.bounds(images),
        scene.ranked.bounds(images),
        rows,
        scene.places[positions],
        scene.cap,
        MAX_PAIRS,
        starts,
    )
    if overfull >= 0:
        raise InputError(
            f"Image {quoted(scene.truth.images.keys[images[overfull]])} has more pairs of a "
            f"prediction and an object that overlap than the limit of {MAX_PAIRS:,}. "
            "Lower --max-dets, or raise --min-score or --iou."
        )
    count = starts[-1]
    return Pairs(starts, np.asarray(kernel.objects)[:count], np.asarray(kernel.overlaps)[:count])
