"""COCO files of kinds that the generator's parameters do not cover."""

from dataclasses import dataclass

import numpy as np

from benchmarks.data.coco_columns import CocoColumns
from benchmarks.data.coco_files import CocoFiles

CLASSES_PER_QUERY, KEPT_PER_IMAGE = 8, 300


@dataclass(frozen=True)
class QueryFiles(CocoFiles):
    """As from DETR's kin: the best 300 of all pairs of a query's box and a class."""

    float32_digits: bool = True

    def columns(self) -> CocoColumns:
        whole, rng = super().columns(), np.random.default_rng(self.shape.seed)
        queries = whole.predictions
        spread = len(queries["score"]), CLASSES_PER_QUERY
        # A query's other classes are distinct, and their scores fall off towards a common floor.
        steps = rng.integers(1, self.shape.classes // CLASSES_PER_QUERY, spread)
        steps[:, 0] = 0
        label = (queries["category_id"][:, None] - 1 + steps.cumsum(axis=1)) % self.shape.classes
        share = np.where(steps, rng.beta(2, 2, spread), 1).cumprod(axis=1)
        score = (0.01 + 0.98 * queries["score"][:, None] * share).reshape(self.shape.images, -1)

        best = np.argsort(-score, axis=1)[:, :KEPT_PER_IMAGE]
        kept = (best + np.arange(0, score.size, score.shape[1])[:, None]).ravel()
        found = {name: column[kept // CLASSES_PER_QUERY] for name, column in queries.items()}
        found |= {"category_id": label.ravel()[kept] + 1, "score": score.ravel()[kept]}
        return whole._replace(predictions=found)


@dataclass(frozen=True)
class CrowdPoseFiles(CocoFiles):
    """Poses, with CrowdPose's measure of how crowded each image is."""

    def columns(self) -> CocoColumns:
        whole, rng = super().columns(), np.random.default_rng(self.shape.seed)
        whole.images["crowdIndex"] = rng.random(self.shape.images).round(2)
        return whole
