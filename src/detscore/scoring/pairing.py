"""The first stage: from shapes to the sparse overlaps that reach a floor."""

from typing import NamedTuple

import numpy as np

from detscore.kernels.pairing import Pairing
from detscore.scoring.scene import Scene
from detscore.tables.arrays import Floats, Ints, Longs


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
    kernel.run(
        scene.objects.bounds(images),
        scene.ranked.bounds(images),
        rows,
        scene.places[positions],
        scene.cap,
        starts,
    )
    count = starts[-1]
    return Pairs(starts, np.asarray(kernel.objects)[:count], np.asarray(kernel.overlaps)[:count])
