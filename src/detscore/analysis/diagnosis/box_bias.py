"""Systematic differences in size and position between labelled and predicted boxes."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from detscore.analysis.diagnosis.ledger import Ledger
from detscore.scoring.ranking import grouped
from detscore.scoring.scores import Scores
from detscore.tables.arrays import Floats
from detscore.tables.detections import Predictions

FEWEST_PAIRS = 20  # For a class to be corrected by its own bias.
# The standard error of a normal sample's median, in median absolute deviations over root n.
MEDIAN_ERROR = 1.4826 * 1.2533
CLEAR_ERRORS = 4
LEAST_BIAS = np.array([0.03, 0.03, 0.02, 0.02])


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
        true, found = truth.boxes_xywh[objects], predictions.boxes_xywh[hits]
        usable = (np.minimum(true[:, 2:], found[:, 2:]) > 0).all(axis=1) & ~truth.crowd[objects]
        true, found = true[usable], found[usable]
        shifts = (_centres(true) - _centres(found)) / found[:, 2:]
        gaps = np.hstack([np.log(true[:, 2:] / found[:, 2:]), shifts])
        by_class = grouped(predictions.label[hits[usable]], len(truth.classes))
        self.overall = _bias(gaps)
        self.width, self.height, self.x, self.y = self.overall[:4]
        self.per_class = {
            name: _bias(gaps[by_class.rows[by_class.positions(range(label, label + 1))]])
            for label, name in enumerate(truth.classes.names)
        }

    def __repr__(self) -> str:
        return repr(self.overall)

    @cached_property
    def correction(self) -> Correction:
        scores = self._scores
        before = scores if scores.task == "bbox" else self._box_scores(scores.predictions)
        after = self._box_scores(self._unbiased()) if self.overall.pairs else before
        both = before, after
        overall = (each.metrics[before.primary] for each in both)
        by_class = (each.figures.ap[:, 0].mean(axis=1) for each in both)
        return Correction(before.primary, next(overall), next(overall), *by_class)

    def _unbiased(self) -> Predictions:
        predictions = self._scores.predictions
        chosen = [
            (own if own.pairs >= FEWEST_PAIRS else self.overall)[:4]
            for own in self.per_class.values()
        ]
        scale, shift = np.hsplit(np.array(chosen), 2)
        # The corner moves with the centre, and back by half of what the size grows.
        corner = (shift + (1 - scale) / 2).take(predictions.label, axis=0)
        boxes = predictions.boxes_xywh.copy()
        boxes[:, :2] += corner * boxes[:, 2:]
        boxes[:, 2:] *= scale.take(predictions.label, axis=0)
        return replace(predictions, boxes_xywh=boxes)

    def _box_scores(self, predictions: Predictions) -> Scores:
        scores = self._scores
        adds_pixel = scores.protocol.extra_pixel and not scores.truth.normalised
        protocol = replace(scores.protocol, size_ranges=(), recall_caps=(), extra_pixel=adds_pixel)
        return Scores(scores.truth, predictions, "bbox", protocol, workers=scores.workers)


def _centres(boxes_xywh: Floats) -> Floats:
    return boxes_xywh[:, :2] + boxes_xywh[:, 2:] / 2


def _bias(gaps: Floats) -> Bias:
    if not len(gaps):
        return Bias(np.nan, np.nan, np.nan, np.nan, 0, False)
    middle = np.median(gaps, axis=0)
    clear = False
    if len(gaps) >= FEWEST_PAIRS:
        error = MEDIAN_ERROR * np.median(np.abs(gaps - middle), axis=0) / np.sqrt(len(gaps))
        clear = bool((np.abs(middle) > np.maximum(CLEAR_ERRORS * error, LEAST_BIAS)).any())
    width, height = np.exp(middle[:2]).tolist()
    return Bias(width, height, float(middle[2]), float(middle[3]), len(gaps), clear)
