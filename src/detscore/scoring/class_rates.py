"""Precision, recall and F1 as Ultralytics gives them: from each class's curve against score."""

import numpy as np

from detscore.scoring.matching import Outcomes
from detscore.scoring.ranking import Grouping
from detscore.scoring.scene import Scene
from detscore.tables.arrays import Floats

SCORE_GRID = np.linspace(0, 1, 1000)
SMOOTHING = 101  # Grid points.


def class_rates(
    scene: Scene, outcomes: Outcomes, ranked: Grouping, lane: int, conf: float | None
) -> tuple[float, Floats]:
    """The score, and precision, recall and F1 there by class; NaN for one without objects.

    Without `conf`, it is the first peak of the classes' mean F1, smoothed.
    """
    grid = SCORE_GRID if conf is None else np.array([conf])
    objects = outcomes.totals[:, 0]
    rates = np.full((len(objects), 3, len(grid)), np.nan)
    for label in np.flatnonzero(objects).tolist():
        positions = ranked.rows[ranked.positions(range(label, label + 1))]
        hits = outcomes.true_positives(lane, positions)
        counts = hits | outcomes.false_positives(lane, positions)
        if not counts.any():
            rates[label] = 0
            continue
        # Negated, since interpolation needs a rising axis.
        scores = -scene.predictions.score[scene.ranked.rows[positions[counts]]]
        found = np.cumsum(hits[counts])
        precision = np.interp(-grid, scores, found / np.arange(1, len(found) + 1), left=1)
        recall = np.interp(-grid, scores, found / objects[label], left=0)
        rates[label] = precision, recall, 2 * precision * recall / (precision + recall + 1e-16)
    best = 0
    if conf is None and objects.any():
        padded = np.pad(rates[objects > 0, 2].mean(axis=0), SMOOTHING // 2, "edge")
        best = int(np.convolve(padded, np.full(SMOOTHING, 1 / SMOOTHING), "valid").argmax())
    return float(grid[best]), rates[..., best].copy()
