"""The `precision`, `recall` and `scores` arrays, each part of them computed when first read."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from detscore.scoring.curves import curves, rank_classes, rank_rows
from detscore.scoring.lanes import LANES_PER_WORD
from detscore.scoring.matching import Outcomes
from detscore.scoring.ranking import Grouping
from detscore.scoring.scene import Scene
from detscore.tables.arrays import Bools, Floats, Ints, Longs
from detscore.workers import Workers

Quantity = Literal["precision", "recall", "scores"]
UNDEFINED = -1.0


class Accumulation:
    """Predictions are matched in order of score, so a smaller cap only leaves some of them out.

    `lane_of` has the lane of each area range and threshold. Where each area range has classes of
    its own in the scene, it has one row, and `area_count` says how many there are.
    """

    def __init__(
        self,
        scene: Scene,
        outcomes: Outcomes,
        places: Ints,
        lane_of: Longs,
        grid: Floats,
        area_count: int | None = None,
    ) -> None:
        self.scene = scene
        self.outcomes = outcomes
        self.places = places
        self.lane_of = lane_of
        self.grid = grid
        self.area_count = area_count or len(lane_of)
        self.ranked = rank_classes(scene, outcomes, Workers())
        self._parts: dict[tuple[Quantity, int], Floats] = {}

    def part(self, quantity: Quantity, area: int, cap: int) -> Floats:
        """By threshold, then by recall unless it is the recall itself, then by class."""
        labels, view = self._labels_and_view(area)
        chosen: Floats = self._by_lane(quantity, cap)[labels].take(self.lane_of[view], axis=1)
        return np.moveaxis(chosen, 0, -1)

    def array(self, quantity: Quantity, caps: Sequence[int]) -> Floats:
        """With two more axes: area range and cap."""
        parts = [self._by_lane(quantity, cap) for cap in caps]
        cells = self.outcomes.totals.reshape(-1, self.area_count).shape
        recalls = parts[0].shape[2:]
        array = np.empty((self.lane_of.shape[1], *recalls, *cells, len(caps)))
        # One threshold's worth stays in the cache while it is turned around.
        for slab, lanes in zip(array, self.lane_of.T, strict=True):
            for place, part in enumerate(parts):
                chosen = part[:, lanes].reshape(*cells, *recalls)
                slab[..., place] = np.moveaxis(chosen, (0, 1), (-2, -1))
        self._parts = {key: part for key, part in self._parts.items() if key[0] != quantity}
        return array

    def _by_lane(self, quantity: Quantity, cap: int) -> Floats:
        """By the scene's class, then by lane, then by recall unless it is the recall itself."""
        if (quantity, cap) not in self._parts:
            make = {"precision": self._precision, "recall": self._recall, "scores": self._scores}
            self._parts[quantity, cap] = self._marked(make[quantity](cap))
        return self._parts[quantity, cap]

    def _marked(self, by_lane: Floats) -> Floats:
        """With UNDEFINED where a class has no objects."""
        thresholds = self.outcomes.lanes.shape[1]
        by_lane[np.repeat(self.outcomes.totals == 0, thresholds, axis=1)] = UNDEFINED
        return by_lane

    def _labels_and_view(self, area: int) -> tuple[slice, int]:
        if len(self.lane_of) == self.area_count:
            return slice(None), area
        return slice(area, None, self.area_count), 0

    def pointers(self, ids: NDArray[Any]) -> dict[int, dict[int, dict[str, Any]]]:
        """lvis' `dt_pointers`: by class and area range, the ranked ids and their outcomes."""
        rows, totals = self.scene.ranked.rows, self.outcomes.totals
        label, score = self.scene.predictions.label[rows], self.scene.predictions.score[rows]
        order = np.lexsort((-score, label))
        starts = np.searchsorted(label[order], np.arange(len(totals) + 1))
        pointers: dict[int, dict[int, dict[str, Any]]] = {}
        for area in range(self.area_count):
            labels, view = self._labels_and_view(area)
            for place, own in enumerate(range(len(totals))[labels]):
                cell = pointers.setdefault(place, {})[area] = {}
                if totals[own, view]:
                    positions = order[starts[own] : starts[own + 1]]
                    true, false = outcomes_in(self.outcomes, self.lane_of[view], positions)
                    cell.update(dt_ids=ids[rows[positions]], tps=true, fps=false)
        return pointers

    @cached_property
    def _hits(self) -> Grouping:
        """The ranking of those that are a true positive in any lane."""
        words, found = self.outcomes.predictions, self.scene.predictions
        hits = np.flatnonzero(words[..., 0].any(axis=0)).astype(np.int32)
        rows, class_count = self.scene.ranked.rows[hits], len(self.outcomes.totals)
        ranked = rank_rows(
            found.score, found.label, class_count, rows, words.take(hits, axis=1), Workers()
        )
        return ranked._replace(rows=hits[ranked.rows])

    @cached_property
    def _best_scores(self) -> Floats:
        """By class, or 0 for one without predictions."""
        found, rows = self.scene.predictions, self.scene.ranked.rows[self.places == 0]
        best = np.full(len(self.outcomes.totals), np.nan)
        np.fmax.at(best, found.label[rows], found.score[rows])
        return np.where(np.isnan(best), 0, best)

    def _under(self, ranked: Grouping, cap: int) -> Grouping:
        if cap >= self.scene.cap:
            return ranked
        kept = np.flatnonzero((self.places < cap)[ranked.rows])
        return Grouping(ranked.rows[kept], np.searchsorted(kept, ranked.starts).astype(np.int64))

    def _precision(self, cap: int) -> Floats:
        ranked = self._under(self.ranked, cap)
        figures = curves(
            self.scene, self.outcomes, ranked, Workers(), with_samples=True, grid=self.grid
        )
        assert figures.samples is not None
        shape = len(figures.recall), self.outcomes.lanes.count
        self._parts["recall", cap] = self._marked(figures.recall.reshape(shape))
        return figures.samples.reshape(*shape, len(self.grid))

    def _recall(self, cap: int) -> Floats:
        # False positives cannot change it.
        hits = self._under(self._hits, cap)
        recall = curves(self.scene, self.outcomes, hits, Workers(), ap_views=0).recall
        return recall.reshape(len(recall), self.outcomes.lanes.count)

    def _scores(self, cap: int) -> Floats:
        """The score of the true positive that reaches each recall, or 0 where none does."""
        lanes, totals = self.outcomes.lanes, self.outcomes.totals
        hits = self._under(self._hits, cap)
        outcomes = self.outcomes.at(hits.rows)
        hit_scores = self.scene.predictions.score[self.scene.ranked.rows[hits.rows]]
        scores = np.empty((len(totals), lanes.count, len(self.grid)))
        for lane in range(lanes.count):
            view, threshold = divmod(lane, lanes.shape[1])
            if threshold == 0:
                needed = self._hits_needed(totals[:, view])
            true = np.flatnonzero(outcomes.true_positives(lane))
            starts = np.searchsorted(true, hits.starts)[:, None]
            at = starts[:-1] + needed
            scores[:, lane] = np.append(hit_scores[true], 0)[np.where(at < starts[1:], at, -1)]
        # A recall of 0 is reached by the first prediction, whatever became of it.
        scores[:, :, self.grid == 0] = self._best_scores[:, None, None] if cap else 0
        return scores

    def _hits_needed(self, objects: Longs) -> Longs:
        """For each class and recall, the index of the first true positive that reaches it."""
        counts = np.maximum(objects, 1)[:, None]
        hits = np.maximum(np.floor(self.grid * counts), 1)
        needed: Longs = (hits + (hits / counts < self.grid) - 1).astype(np.int64)
        return needed


def outcomes_in(outcomes: Outcomes, lanes: Longs, positions: Longs) -> Bools:
    """Whether each is a true positive, and whether a false one: (2, lanes, positions)."""
    word, bit = np.divmod(lanes, LANES_PER_WORD)
    words = outcomes.predictions[:, positions].transpose(2, 0, 1)[:, word]
    is_set: Bools = words & (np.uint64(1) << bit.astype(np.uint64))[:, None] != 0
    return is_set


def mean_of(values: Floats) -> Any:
    """One flat mean in the arrays' own order, since that order shows in the last digit."""
    flat = values.ravel()
    defined = flat if flat.min(initial=0) > UNDEFINED else flat[flat > UNDEFINED]
    return defined.mean() if len(defined) else -1
