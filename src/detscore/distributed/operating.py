"""The operating point, from a few marks that each slice of the ranking makes on its scores."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from detscore.distributed.tallies import FALSE, TRUE, Slice, counts_before
from detscore.scoring.class_rates import ScoreCurve, rates_on_curves, score_grid
from detscore.scoring.counting import peak_f1
from detscore.tables.arrays import Floats, Longs


class PooledMarks(NamedTuple):
    """Falling scores, of all classes together."""

    hits: Floats
    marks: Floats
    false: Longs
    """The false positives that reach each mark, but not the one before it."""


def pooled_marks(part: Slice, lane: int) -> PooledMarks:
    hits = np.sort(part.score[part.outcome(TRUE, lane)])
    false = np.sort(part.score[part.outcome(FALSE, lane)])
    # The hits of other slices lie at or beyond the two ends.
    marks = np.unique(np.concatenate([hits, false[:1], false[-1:]]))
    counts = np.diff(np.searchsorted(false, marks), append=len(false))
    return PooledMarks(hits[::-1], marks[::-1], counts[::-1])


def best_f1_score(slices: Sequence[PooledMarks], objects: Longs, lowest_score: float) -> float:
    hits, marks, false = map(np.concatenate, zip(*slices, strict=True))
    if not len(hits):
        return lowest_score
    return peak_f1(hits, false.cumsum()[np.searchsorted(-marks, -hits, "right") - 1], objects.sum())


def class_marks(part: Slice, lane: int, conf: float | None) -> list[ScoreCurve]:
    """Of each class's curve, the ends and the points that interpolation on the grid will read."""
    hits = part.outcome(TRUE, lane)
    counts, grid = hits | part.outcome(FALSE, lane), score_grid(conf)
    curves = []
    for start, stop in pairwise(part.starts.tolist()):
        rows = start + np.flatnonzero(counts[start:stop])
        after = np.searchsorted(-part.score[rows], -grid, "right")
        kept = np.unique(np.concatenate([[0, len(rows) - 1], after - 1, after]))
        kept = kept[(kept >= 0) & (kept < len(rows))]
        curves.append(ScoreCurve(part.score[rows[kept]], hits[rows].cumsum()[kept], kept + 1))
    return curves


def class_rates(
    slices: Sequence[Sequence[ScoreCurve]], objects: Longs, conf: float | None
) -> tuple[float, Floats]:
    def curve(label: int) -> ScoreCurve:
        parts, found, counted = [], 0, 0
        for own in (curves[label] for curves in slices):
            parts.append((own.score, own.found + found, own.counted + counted))
            found, counted = found + own.found[-1:].sum(), counted + own.counted[-1:].sum()
        return ScoreCurve(*map(np.concatenate, zip(*parts, strict=True)))

    return rates_on_curves(curve, objects, conf)


def counts_reaching(part: Slice, lanes: Sequence[int], conf: float) -> Longs:
    """TP and FP by lane and class."""
    kept = np.flatnonzero(part.score >= conf)
    words, stops = part.words.take(kept, axis=1), np.searchsorted(kept, part.starts)
    before = [counts_before(words[..., kind], stops, lanes) for kind in (TRUE, FALSE)]
    counts: Longs = np.diff(np.stack(before, axis=2), axis=1).astype(np.int64)
    return counts
