"""Whether a score can be read as the probability that a prediction is right."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from detscore.analysis.diagnosis.ledger import Ledger
from detscore.kernels.isotonic import pool_adjacent_violators
from detscore.tables.arrays import Floats, Longs

BINS = 10


@dataclass(frozen=True, eq=False)
class Calibration:
    """Over all true and false positives. An empty bin has NaN for its score and precision."""

    ece: float
    """The mean gap between a bin's score and its precision. NaN if scores go beyond 0 to 1."""
    edges: Floats
    counts: Longs
    mean_score: Floats
    precision: Floats
    scores: Floats
    """With `probabilities`, the corners of the isotonic fit, for `np.interp`."""
    probabilities: Floats

    def probability(self, scores: ArrayLike) -> Floats:
        given = np.asarray(scores, np.float64)
        if not len(self.scores):
            return np.full(given.shape, np.nan)
        return np.asarray(np.interp(given, self.scores, self.probabilities))


def calibrate(ledger: Ledger) -> Calibration:
    counted = np.concatenate([ledger.hit_scores, ledger.predictions.score[ledger.false]])
    score, counts = np.unique(counted, return_counts=True)
    counts = counts.astype(np.int64)
    hits = np.bincount(np.searchsorted(score, np.sort(ledger.hit_scores)), minlength=len(score))
    low, high = score.min(initial=0), score.max(initial=1)
    edges = low + (high - low) * np.arange(BINS + 1) / BINS
    bins = np.searchsorted(edges[1:-1], score, side="right")
    sizes, score_sums, hit_sums = (
        np.bincount(bins, weights, BINS) for weights in (counts, score * counts, hits)
    )
    are_shares = len(counted) and (low, high) == (0, 1)
    divisor = np.where(sizes > 0, sizes, np.nan)
    return Calibration(
        float(np.abs(score_sums - hit_sums).sum() / len(counted)) if are_shares else np.nan,
        edges,
        sizes.astype(np.int64),
        score_sums / divisor,
        hit_sums / divisor,
        *_isotonic(score, hits.astype(np.int64), counts),
    )


def _isotonic(score: Floats, hits: Longs, counts: Longs) -> tuple[Floats, Floats]:
    stops = np.empty(len(score), np.int64)
    stops = stops[: pool_adjacent_violators(hits, counts, stops)]
    ends = np.unique(np.concatenate([stops - np.diff(stops, prepend=0), stops - 1]))
    pools = np.searchsorted(stops, ends, side="right")
    return score[ends], hits[pools] / counts[pools]
