"""The fields that LVIS adds to images and categories."""

from typing import Any

import numpy as np

from benchmarks.data.scene import Scene, random_labels
from benchmarks.data.shapes import Shape

CHECKS_PER_IMAGE = 12


def verified_classes(shape: Shape, scene: Scene, rng: np.random.Generator) -> dict[str, Any]:
    """For each image, the ids of classes known to be absent, and of those only partly labelled."""
    starts = np.searchsorted(scene.image, np.arange(1, shape.images))
    present = [np.unique(labels) for labels in np.split(scene.label + 1, starts)]
    checked = np.split(random_labels(shape, shape.images * CHECKS_PER_IMAGE, rng) + 1, shape.images)
    return {
        "neg_category_ids": [absent.tolist() for absent in map(np.setdiff1d, checked, present)],
        "not_exhaustive_category_ids": [
            ids[rng.random(len(ids)) < 0.07].tolist() for ids in present
        ],
    }


def frequencies(shape: Shape) -> dict[str, Any]:
    """About a third each of frequent, common and rare classes."""
    return {"frequency": ["fcr"[3 * label // shape.classes] for label in range(shape.classes)]}
