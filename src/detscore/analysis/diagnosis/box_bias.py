"""Systematic differences in size and position between labelled and predicted boxes."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from detscore.analysis.diagnosis.ledger import Ledger
from detscore.analysis.diagnosis.rescoring import rescored
from detscore.scoring.ranking import grouped
from detscore.scoring.scores import Scores
from detscore.tables.arrays import Floats
from detscore.tables.detections import Predictions

FEWEST_PAIRS = 20  # For a class to be corrected by its own bias.
# The standard error of a normal sample's median, in median absolute deviations over root n.
MEDIAN_ERROR = 1.4826 * 1.2533
STANDARD_ERRORS = 4  # A bias of fewer may be chance.
LEAST_BIAS = np.array([0.03, 0.03, 0.02, 0.02])  # In width, height, x and y.


class Bias(NamedTuple):
    """Medians over confident hits. NaN without any."""

    width: float
    """Label size / predicted size."""
    height: float
    x: float
    """How far right of the prediction's centre the label's lies, in predicted widths."""
    y: float
    pairs: int
    clear: bool
    """Whether it is both too large to be harmless and too steady to be chance."""


class Correction(NamedTuple):
    """The box figure before and after each class's bias is taken out of the predictions."""

    metric: str
    before: float
    after: float
    class_before: Floats
    class_after: Floats


class BoxBias:
    def __init__(self, ledger: Ledger) -> None:
        self._scores = ledger.scores
        truth, predictions = ledger.truth, ledger.predictions
        confident = ledger.hit_scores >= ledger.confident_score
        hits, objects = ledger.hits[confident], ledger.hit_objects[confident]
        # Coordinates run along the first axis: NumPy is slow on rows of two or four numbers.
        true = truth.boxes_xywh.take(objects, axis=0).T.copy()
        found = predictions.boxes_xywh.take(hits, axis=0).T.copy()
        usable = (np.minimum(true[2:], found[2:]) > 0).all(axis=0) & ~truth.crowd[objects]
        by_class = grouped(predictions.label.take(hits), len(truth.classes), dropped=~usable)
        true, found = true.take(by_class.rows, axis=1), found.take(by_class.rows, axis=1)
        shifts = (_centres(true) - _centres(found)) / found[2:]
        gaps = np.vstack([np.log(true[2:] / found[2:]), shifts])
        self.overall = _bias(gaps)
        self.width, self.height, self.x, self.y = self.overall[:4]
        own_gaps = np.hsplit(gaps, by_class.starts[1:-1])
        self.per_class = dict(zip(truth.classes.names, map(_bias, own_gaps), strict=False))

    def __repr__(self) -> str:
        return repr(self.overall)

    @cached_property
    def correction(self) -> Correction:
        scores = self._scores
        before = scores if scores.task == "bbox" else self._box_scores(scores.predictions)
        after = self._box_scores(self._unbiased()) if self.overall.pairs else before
        figures = [each.metrics[before.primary] for each in (before, after)]
        class_before, class_after = (each.figures.ap[:, 0].mean(axis=1) for each in (before, after))
        return Correction(before.primary, figures[0], figures[1], class_before, class_after)

    def _unbiased(self) -> Predictions:
        predictions = self._scores.predictions
        chosen = [
            (own if own.pairs >= FEWEST_PAIRS else self.overall)[:4]
            for own in self.per_class.values()
        ]
        scale, shift = np.hsplit(np.array(chosen), 2)
        # The corner moves with the centre, and back by half of what the size grows.
        corner = shift + (1 - scale) / 2
        boxes = predictions.boxes_xywh.copy()
        for axis in range(2):
            boxes[:, axis] += corner[:, axis].take(predictions.label) * boxes[:, axis + 2]
            boxes[:, axis + 2] *= scale[:, axis].take(predictions.label)
        return replace(predictions, boxes_xywh=boxes)

    def _box_scores(self, predictions: Predictions) -> Scores:
        scores = self._scores
        adds_pixel = scores.protocol.extra_pixel and not scores.truth.normalised
        return rescored(scores, predictions, "bbox", extra_pixel=adds_pixel)


def _centres(xywh: Floats) -> Floats:
    return xywh[:2] + xywh[2:] / 2


def _bias(gaps: Floats) -> Bias:
    """From four rows: the logarithms of the two ratios, and the two shifts."""
    pairs = gaps.shape[1]
    if not pairs:
        return Bias(np.nan, np.nan, np.nan, np.nan, 0, False)
    middle = np.median(gaps, axis=1)
    clear = False
    if pairs >= FEWEST_PAIRS:
        error = MEDIAN_ERROR * np.median(np.abs(gaps - middle[:, None]), axis=1) / np.sqrt(pairs)
        clear = bool((np.abs(middle) > np.maximum(STANDARD_ERRORS * error, LEAST_BIAS)).any())
    width, height = np.exp(middle[:2]).tolist()
    return Bias(width, height, float(middle[2]), float(middle[3]), pairs, clear)
