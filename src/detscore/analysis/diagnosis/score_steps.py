"""Counts, precision and recall at each of a ladder of score thresholds."""

from functools import cached_property

import numpy as np

from detscore.analysis.diagnosis.ledger import Ledger
from detscore.scoring.class_rates import rates_at, score_curves
from detscore.scoring.counting import Counts, Rates
from detscore.scoring.summary import class_mean
from detscore.tables.arrays import Floats, Ints, Longs


class ScoreSteps:
    """`scores` rise in `count` steps, with the result's operating score put in at `start`."""

    def __init__(self, ledger: Ledger, count: int) -> None:
        self._ledger = ledger
        score, conf = ledger.predictions.score, ledger.scores.operating_score
        ladder = np.arange(count + 1) / count
        if score.min(initial=0) < 0 or score.max(initial=1) > 1:
            ladder = np.array([float(f"{each:.3g}") for each in np.quantile(score, ladder)])
        self.scores: Floats = np.unique(ladder if np.isnan(conf) else np.append(ladder, conf))
        self.start = 0 if np.isnan(conf) else int(np.searchsorted(self.scores, conf))
        self.last_kept: Longs = np.searchsorted(self.scores, score, "right") - 1
        """For each prediction, the last step that keeps it, or -1."""
        self.last_found: Longs = np.full(len(ledger.truth), -1)
        """For each object, the last step at which it is found, or -1."""
        self.last_found[ledger.hit_objects] = self.last_kept[ledger.hits]

    def overall(self) -> list[Counts]:
        if self._rates is None:
            return _as_counts(self._by_class.sum(axis=0), None)
        means = np.apply_along_axis(class_mean, 0, self._rates)
        return _as_counts(self._by_class.sum(axis=0), means)

    def of_class(self, label: int) -> list[Counts]:
        rates = None if self._rates is None else self._rates[label]
        return _as_counts(self._by_class[label], rates)

    def of_image(self, image: int) -> list[Counts]:
        scene = self._ledger.scores.scene
        predictions = scene.ranked.group(image)
        objects = scene.objects.group(image)
        false = predictions[self._ledger.false[predictions]]
        steps = np.arange(len(self.scores))[:, None]
        tp, fp = ((at >= steps).sum(1) for at in (self.last_found[objects], self.last_kept[false]))
        return _as_counts(np.array([tp, fp, self._ledger.required[objects].sum() - tp]), None)

    @cached_property
    def _by_class(self) -> Longs:
        """By class; TP, FP and FN; and step."""
        ledger, width = self._ledger, len(self.scores) + 1

        def kept(rows: Ints | Longs) -> Longs:
            cells = ledger.predictions.label[rows] * np.int64(width) + self.last_kept[rows] + 1
            counts = np.bincount(cells, minlength=width * len(ledger.truth.classes))
            return counts.reshape(-1, width)[:, :0:-1].cumsum(axis=1)[:, ::-1]

        tp, fp = kept(ledger.hits), kept(np.flatnonzero(ledger.false))
        return np.stack([tp, fp, ledger.scores.objects[:, None] - tp], axis=1)

    @cached_property
    def _rates(self) -> Floats | None:
        """Where the protocol reads them from each class's curve."""
        scores = self._ledger.scores
        if scores.protocol.operating_point != "class-mean":
            return None
        curves = score_curves(scores.scene, scores.outcomes, scores.ranked, self._ledger.lane)
        return rates_at(curves, scores.objects, self.scores)


def _as_counts(counts: Longs, rates: Floats | None) -> list[Counts]:
    read = [None] * counts.shape[1] if rates is None else [Rates(*at) for at in rates.T.tolist()]
    return [Counts(*at, rates=own) for at, own in zip(counts.T.tolist(), read, strict=True)]
