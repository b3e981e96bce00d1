"""What a summary says of the predictions as a whole. Each fact is found on first use."""

from functools import cached_property

import numpy as np

from detscore.tables.arrays import Longs
from detscore.tables.detections import AnyTable, Predictions
from detscore.tables.tasks import with_shapes_of

SAMPLED_PREDICTIONS = 10_000


def sampling_step(prediction_count: int) -> int:
    return prediction_count // SAMPLED_PREDICTIONS + 1


def sampled_boxes(table: AnyTable, step: int) -> AnyTable:
    """Of one image in every `step`."""
    return with_shapes_of(table[(np.arange(len(table.images)) % step == 0)[table.image]], "bbox")


class Census:
    def __init__(self, predictions: Predictions) -> None:
        self._predictions = predictions
        self.source = predictions.source
        self.count = len(predictions)
        self.step = sampling_step(self.count)

    @cached_property
    def by_class(self) -> Longs:
        return np.bincount(self._predictions.label, minlength=len(self._predictions.classes))

    @cached_property
    def images(self) -> int:
        """How many have a prediction."""
        return int(np.count_nonzero(np.bincount(self._predictions.image)))

    @cached_property
    def score_range(self) -> tuple[float, float]:
        """A cluster's census sets its own."""
        return self._predictions.score_range

    def sample(self) -> Predictions:
        return sampled_boxes(self._predictions, self.step)
