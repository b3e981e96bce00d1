"""Precision, recall and counts among the predictions that reach a score."""

from dataclasses import dataclass, field
from math import nan
from typing import NamedTuple

import numpy as np

from detscore.kernels.outcomes import count_by_class, scores_in_lane
from detscore.scoring.lanes import LANES_PER_WORD
from detscore.scoring.matching import Outcomes
from detscore.scoring.scene import Scene
from detscore.tables.arrays import Floats, Longs, zeroed


class Rates(NamedTuple):
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Counts:
    tp: int
    fp: int
    fn: int
    rates: Rates | None = field(default=None, kw_only=True, repr=False)
    """Where the protocol reads them from curves, and not from the counts."""

    @property
    def precision(self) -> float:
        return self.rates.precision if self.rates else _share(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        return self.rates.recall if self.rates else _share(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float:
        return self.rates.f1 if self.rates else _share(2 * self.tp, 2 * self.tp + self.fp + self.fn)


@dataclass(frozen=True)
class OperatingPoint(Counts):
    """The counts of all classes together, for predictions that score `conf` or more."""

    conf: float
    iou: float


def _share(part: int, whole: int) -> float:
    return part / whole if whole else nan


def best_f1_score(scene: Scene, outcomes: Outcomes, lane: int) -> float:
    """The score at which F1 over all classes together peaks; of equal peaks, the highest."""
    hits, false = (_sorted_scores(scene, outcomes, lane, side) for side in range(2))
    if not len(hits):
        scores = scene.predictions.score[scene.ranked.rows]
        return float(scores.min()) if len(scores) else nan
    hits = hits[::-1]
    return peak_f1(hits, len(false) - np.searchsorted(false, hits), outcomes.totals[:, 0].sum())


def _sorted_scores(scene: Scene, outcomes: Outcomes, lane: int, side: int) -> Floats:
    """Of the lane's true positives (side 0) or false positives (side 1), rising."""
    word, bit = divmod(lane, LANES_PER_WORD)
    rows, words = scene.ranked.rows, outcomes.predictions[word]
    scores = zeroed(rows.shape)
    scores = scores[: scores_in_lane(scene.predictions.score, rows, words, side, bit, scores)]
    scores.sort()
    return scores


def peak_f1(hits: Floats, fp: Longs, objects: int) -> float:
    """From the hits' scores, falling, and the number of false positives that reach each."""
    # Only the last of tied hits is a real cut, and it has the best F1 among them anyway.
    tp = np.arange(1, len(hits) + 1)
    return float(hits[(tp / (tp + fp + objects)).argmax()])


def class_counts(scene: Scene, outcomes: Outcomes, conf: float) -> Longs:
    """TP, FP and FN by threshold and class, in the first view."""
    predictions, objects, parts = scene.predictions, outcomes.totals[:, 0], []
    thresholds = outcomes.lanes.shape[1]
    for word, first in enumerate(range(0, thresholds, LANES_PER_WORD)):
        lanes = min(thresholds - first, LANES_PER_WORD)
        counts = np.zeros((len(objects), 2 * lanes), np.int64)
        rows, words = scene.ranked.rows, outcomes.predictions[word]
        count_by_class(predictions.score, predictions.label, rows, words, conf, counts)
        parts.append(counts.reshape(len(objects), lanes, 2))
    tp, fp = np.concatenate(parts, axis=1).T
    return np.stack([tp, fp, objects - tp], axis=-1)
