"""Precision, recall and counts among the predictions that reach a score."""

from dataclasses import dataclass, field
from math import nan
from typing import NamedTuple

import numpy as np

from detscore.scoring.matching import Outcomes
from detscore.scoring.scene import Scene
from detscore.tables.arrays import Floats, Longs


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
    scores = scene.predictions.score[scene.ranked.rows]
    hits = np.sort(scores[outcomes.true_positives(lane)])[::-1]
    if not len(hits):
        return float(scores.min()) if len(scores) else nan
    false = np.sort(scores[outcomes.false_positives(lane)])
    return peak_f1(hits, len(false) - np.searchsorted(false, hits), outcomes.totals[:, 0].sum())


def peak_f1(hits: Floats, fp: Longs, objects: int) -> float:
    """From the hits' scores, falling, and the number of false positives that reach each."""
    # Only the last of tied hits is a real cut, and it has the best F1 among them anyway.
    tp = np.arange(1, len(hits) + 1)
    return float(hits[(tp / (tp + fp + objects)).argmax()])


def class_counts(scene: Scene, outcomes: Outcomes, lanes: range, conf: float) -> Longs:
    """TP, FP and FN by lane and class, for lanes of the first view."""
    kept = np.flatnonzero(scene.predictions.score[scene.ranked.rows] >= conf)
    labels = scene.predictions.label[scene.ranked.rows[kept]]
    objects = outcomes.totals[:, 0]
    counts = np.empty((len(lanes), len(objects), 3), np.int64)
    for index, lane in enumerate(lanes):
        tp = np.bincount(labels[outcomes.true_positives(lane, kept)], minlength=len(objects))
        fp = np.bincount(labels[outcomes.false_positives(lane, kept)], minlength=len(objects))
        counts[index] = np.column_stack([tp, fp, objects - tp])
    return counts
