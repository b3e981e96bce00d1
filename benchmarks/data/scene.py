"""Images and their labelled objects, as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmarks.data.shapes import Shape

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

CLASSES_PER_IMAGE = 6


@dataclass(frozen=True)
class Scene:
    image_ids: Integers
    image_sizes_wh: Integers
    # A row to an object, grouped by image. Images and classes are numbered from 0.
    image: Integers
    label: Integers
    boxes_xywh: Floats
    crowd: NDArray[np.bool_]


def make_scene(shape: Shape, rng: np.random.Generator) -> Scene:
    image_ids = np.sort(rng.choice(shape.images * 116, shape.images, replace=False)) + 1
    image_sizes_wh = rng.choice(np.array(shape.image_sizes_wh), shape.images)

    busyness = rng.gamma(shape.object_count_spread**-2, size=shape.images)
    counts = rng.multinomial(shape.objects, busyness / busyness.sum())
    image = np.repeat(np.arange(shape.images), counts)

    # An image shows a few classes, several times each.
    palettes = random_labels(shape, shape.images * CLASSES_PER_IMAGE, rng).reshape(shape.images, -1)
    label = palettes[image, (rng.geometric(0.35, shape.objects) - 1) % CLASSES_PER_IMAGE]

    crowd = rng.random(shape.objects) < shape.crowd_share
    boxes_xywh = random_boxes(shape, image_sizes_wh[image], rng, scale=np.where(crowd, 3.0, 1.0))
    return Scene(image_ids, image_sizes_wh, image, label, boxes_xywh, crowd)


def random_labels(shape: Shape, count: int, rng: np.random.Generator) -> Integers:
    """Classes by Zipf's law: the lower its number, the commoner a class is."""
    weights = 1 / np.arange(1, shape.classes + 1)
    return favour_first_class(
        shape, rng.choice(shape.classes, count, p=weights / weights.sum()), rng
    )


def favour_first_class(shape: Shape, label: Integers, rng: np.random.Generator) -> Integers:
    return np.where(rng.random(len(label)) < shape.dominant_class_share, 0, label)


def random_boxes(
    shape: Shape, frames_wh: Integers, rng: np.random.Generator, scale: Floats | float = 1.0
) -> Floats:
    """A box inside each frame."""
    count = len(frames_wh)
    side = shape.object_side * scale * rng.lognormal(0, shape.object_side_spread, count)
    side_pixels = side * np.sqrt(frames_wh.prod(axis=1))
    sizes = np.clip(side_pixels[:, None] * rng.lognormal(0, 0.3, (count, 2)), 4, frames_wh)
    return np.hstack([rng.random((count, 2)) * (frames_wh - sizes), sizes])


def place_in_boxes(unit_points: Floats, boxes_xywh: Floats) -> Floats:
    """Maps points (..., 2) of the unit square into boxes (..., 4)."""
    return boxes_xywh[..., :2] + unit_points * boxes_xywh[..., 2:]
