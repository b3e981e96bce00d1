"""The score thresholds to deploy a model with."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from detscore.analysis.diagnosis.ledger import Ledger
from detscore.scoring.counting import OperatingPoint
from detscore.tables.arrays import Floats, Longs
from detscore.tables.errors import InputError, quoted


@dataclass(frozen=True)
class Goals:
    beta: float = 1.0
    """How many times as much recall matters as precision."""
    precision: float = 0.9
    recall: float = 0.9
    false_alarms: float = 0.1
    """Per image."""

    def __post_init__(self) -> None:
        for name, most in (("beta", 1e6), ("precision", 1), ("recall", 1), ("false_alarms", inf)):
            value = getattr(self, name)
            if not (isinstance(value, int | float | np.number) and 0 <= value <= most):
                span = "from 0 to 1" if most == 1 else "of 0 or more"
                raise InputError(
                    f"--{name.replace('_', '-')} must be a number {span}, not {quoted(value)}."
                )


class Choices(NamedTuple):
    """For each goal, the threshold and what it gives; None where no threshold meets it."""

    best_f: OperatingPoint | None
    precision: OperatingPoint | None
    recall: OperatingPoint | None
    false_alarms: OperatingPoint | None


class Sweep(NamedTuple):
    """The counts at each score that a hit has, falling. No other threshold can be best."""

    score: Floats
    tp: Longs
    fp: Longs
    objects: int


class Thresholds:
    def __init__(self, ledger: Ledger, goals: Goals) -> None:
        self._ledger = ledger
        self.goals = goals
        chosen = ledger.scores.selection.images
        self.image_count = len(ledger.truth.images) if chosen is None else int(chosen.sum())

    def __repr__(self) -> str:
        return repr(self.overall)

    @cached_property
    def sweep(self) -> Sweep:
        ledger = self._ledger
        false = ledger.predictions.score[ledger.false]
        return _sweep(np.sort(ledger.hit_scores), np.sort(false), ledger.scores.objects.sum())

    @cached_property
    def class_sweeps(self) -> dict[str, Sweep]:
        return dict(zip(self._ledger.truth.classes.names, self._class_sweeps(), strict=True))

    @cached_property
    def overall(self) -> Choices:
        """One threshold for all classes."""
        return self._choices(self.sweep)

    @cached_property
    def per_class(self) -> dict[str, Choices]:
        return {name: self._choices(sweep) for name, sweep in self.class_sweeps.items()}

    def _class_sweeps(self) -> Iterator[Sweep]:
        ledger, scores = self._ledger, self._ledger.scores
        for label, objects in enumerate(scores.objects):
            positions = scores.ranked.group(label)
            rising = scores.scene.ranked.rows.take(positions[::-1])
            score = ledger.predictions.score.take(rising)
            yield _sweep(score[ledger.true.take(rising)], score[ledger.false.take(rising)], objects)

    def _choices(self, sweep: Sweep) -> Choices:
        score, tp, fp, objects = sweep
        goals = self.goals
        if not len(score):
            return Choices(None, None, None, None)

        def point(meeting: Longs) -> OperatingPoint | None:
            if not len(meeting):
                return None
            at, iou = meeting[0], self._ledger.iou
            hits = int(tp[at])
            return OperatingPoint(hits, int(fp[at]), objects - hits, float(score[at]), iou)

        return Choices(
            point((tp / (tp + fp + goals.beta**2 * objects)).argmax(axis=0, keepdims=True)),
            point(np.flatnonzero(tp / (tp + fp) >= goals.precision)[::-1]),
            point(np.flatnonzero(tp / objects >= goals.recall)),
            point(np.flatnonzero(fp / self.image_count <= goals.false_alarms)[::-1]),
        )


def _sweep(rising_hits: Floats, rising_false: Floats, objects: int) -> Sweep:
    score = np.unique(rising_hits)[::-1]
    tp, fp = (len(each) - np.searchsorted(each, score) for each in (rising_hits, rising_false))
    return Sweep(score, tp, fp, int(objects))
