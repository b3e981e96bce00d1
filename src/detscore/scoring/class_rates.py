"""Precision, recall and F1 as Ultralytics gives them: from each class's curve against score."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from detscore.scoring.matching import Outcomes
from detscore.scoring.ranking import Grouping
from detscore.scoring.scene import Scene
from detscore.tables.arrays import Floats, Longs

SCORE_GRID = np.linspace(0, 1, 1000)
SMOOTHING = 101  # Grid points.


class ScoreCurve(NamedTuple):
    """At predictions of one class, best first: the hits so far, and the predictions so far."""

    score: Floats
    found: Longs
    counted: Longs


def class_rates(
    scene: Scene, outcomes: Outcomes, ranked: Grouping, lane: int, conf: float | None
) -> tuple[float, Floats]:
    return rates_on_curves(score_curves(scene, outcomes, ranked, lane), outcomes.totals[:, 0], conf)


def score_curves(
    scene: Scene, outcomes: Outcomes, ranked: Grouping, lane: int
) -> Callable[[int], ScoreCurve]:
    def curve(label: int) -> ScoreCurve:
        positions = ranked.group(label)
        hits = outcomes.true_positives(lane, positions)
        counts = hits | outcomes.false_positives(lane, positions)
        scores = scene.predictions.score[scene.ranked.rows[positions[counts]]]
        return ScoreCurve(scores, np.cumsum(hits[counts]), np.arange(1, len(scores) + 1))

    return curve


def score_grid(conf: float | None) -> Floats:
    return SCORE_GRID if conf is None else np.array([conf])


def rates_on_curves(
    curve_of: Callable[[int], ScoreCurve], objects: Longs, conf: float | None
) -> tuple[float, Floats]:
    """The score, and precision, recall and F1 there by class; NaN for one without objects.

    Without `conf`, it is the first peak of the classes' mean F1, smoothed.
    """
    grid = score_grid(conf)
    rates = rates_at(curve_of, objects, grid)
    best = 0
    if conf is None and objects.any():
        padded = np.pad(rates[objects > 0, 2].mean(axis=0), SMOOTHING // 2, "edge")
        best = int(np.convolve(padded, np.full(SMOOTHING, 1 / SMOOTHING), "valid").argmax())
    return float(grid[best]), rates[..., best].copy()


def rates_at(curve_of: Callable[[int], ScoreCurve], objects: Longs, grid: Floats) -> Floats:
    """By class; precision, recall and F1; and score."""
    rates = np.full((len(objects), 3, len(grid)), np.nan)
    for label in np.flatnonzero(objects).tolist():
        scores, found, counted = curve_of(label)
        if not len(scores):
            rates[label] = 0
            continue
        # Negated, since interpolation needs a rising axis.
        precision = np.interp(-grid, -scores, found / counted, left=1)
        recall = np.interp(-grid, -scores, found / objects[label], left=0)
        rates[label] = precision, recall, 2 * precision * recall / (precision + recall + 1e-16)
    return rates
