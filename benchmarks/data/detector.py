"""What a middling detector would predict for a scene, as arrays."""

from dataclasses import dataclass

import numpy as np

from benchmarks.data.scene import (
    Floats,
    Integers,
    Scene,
    favour_first_class,
    random_boxes,
    random_labels,
)
from benchmarks.data.shapes import Shape

BACKGROUND = -1


@dataclass(frozen=True)
class Detections:
    image: Integers
    label: Integers
    boxes_xywh: Floats
    score: Floats
    source: Integers  # The row of the object that drew it, or BACKGROUND.

    def inherit(self, of_objects: Floats, of_background: Floats) -> Floats:
        """For each detection, its object's row of the first array, or its own of the second."""
        inherited, drawn = of_background.copy(), self.source != BACKGROUND
        inherited[drawn] = of_objects[self.source[drawn]]
        return inherited


def detect(shape: Shape, scene: Scene, rng: np.random.Generator) -> Detections:
    """The same number of detections for every image, best first, as a top-k head gives them."""
    groups = [_finds(shape, scene, rng), _echoes(shape, scene, rng), _clutter(shape, scene, rng)]
    columns = {
        name: np.concatenate([getattr(group, name) for group in groups]) for name in vars(groups[0])
    }
    order = np.lexsort((-columns["score"], columns["image"]))
    image = columns["image"][order]
    rank = np.arange(len(order)) - np.searchsorted(image, image)
    kept = order[rank < shape.predictions_per_image]
    if shape.tied_scores:
        columns["score"][:] = 1.0
    return Detections(**{name: column[kept] for name, column in columns.items()})


def _finds(shape: Shape, scene: Scene, rng: np.random.Generator) -> Detections:
    """One box for most objects. Small ones fit worse, and worse fits score lower."""
    source = np.flatnonzero(rng.random(shape.objects) < 0.9)
    side = np.sqrt(scene.boxes_xywh[source, 2:].prod(axis=1))
    error = (0.035 + 0.7 / side) * rng.lognormal(0, 0.55, len(source))
    score = _sigmoid(rng.normal(-0.3 - 1.2 * np.log(error / 0.06), 1.4))
    return _near_objects(shape, scene, source, error, score, confused_share=0.06, rng=rng)


def _echoes(shape: Shape, scene: Scene, rng: np.random.Generator) -> Detections:
    """Near-duplicates that survived suppression, many of them under another class."""
    objects_in_image = np.bincount(scene.image)[scene.image]
    counts = rng.poisson(np.minimum(0.8 * shape.predictions_per_image / objects_in_image, 20))
    source = np.repeat(np.arange(shape.objects), counts)
    error = 0.2 * rng.lognormal(0, 0.5, len(source))
    score = _sigmoid(rng.normal(-3.7, 1.4, len(source)))
    return _near_objects(shape, scene, source, error, score, confused_share=0.45, rng=rng)


def _clutter(shape: Shape, scene: Scene, rng: np.random.Generator) -> Detections:
    """Faint boxes on nothing: enough to fill even an empty image."""
    image = np.repeat(np.arange(shape.images), shape.predictions_per_image)
    return Detections(
        image,
        random_labels(shape, len(image), rng),
        random_boxes(shape, scene.image_sizes_wh[image], rng),
        _sigmoid(rng.normal(-5.2, 1.3, len(image))),
        np.full(len(image), BACKGROUND),
    )


def _near_objects(
    shape: Shape,
    scene: Scene,
    source: Integers,
    error: Floats,
    score: Floats,
    *,
    confused_share: float,
    rng: np.random.Generator,
) -> Detections:
    """Boxes whose edges miss those of their objects by about `error` of the object's size."""
    count, image = len(source), scene.image[source]
    corner, size = np.hsplit(scene.boxes_xywh[source], 2)
    frames_wh = scene.image_sizes_wh[image]
    misses = rng.normal(size=(2, count, 2)) * error[:, None] * size
    low = np.clip(corner + misses[0], 0, frames_wh - 2)
    high = np.clip(corner + size + misses[1], low + 2, frames_wh)

    # A class is mistaken for the same few others.
    lookalike = (scene.label[source] + rng.geometric(0.3, count)) % shape.classes
    confused = rng.random(count) < confused_share
    label = np.where(confused, favour_first_class(shape, lookalike, rng), scene.label[source])
    return Detections(image, label, np.hstack([low, high - low]), score, source)


def _sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits))
