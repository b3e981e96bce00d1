"""Which class is taken for which, and in which images."""

from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from detscore.analysis.diagnosis.ledger import Ledger, narrowed
from detscore.kernels.subsets import count_labels
from detscore.scoring.matching import Outcomes, match
from detscore.scoring.pairing import pair
from detscore.scoring.scene import Scene
from detscore.tables.arrays import Bools, Floats, Ints, Longs


class Cell(NamedTuple):
    """None is the background."""

    true: str | None
    predicted: str | None
    count: int  # type: ignore[assignment]


class Confusion:
    """Of the predictions that score `conf` or more.

    `objects` and `predictions` are the rows of `result.truth` and `result.predictions` that are
    paired, whether rightly or not. `missed` and `unmatched` mask the rows that are left.
    """

    def __init__(self, ledger: Ledger, conf: float) -> None:
        self._truth, self._predictions = ledger.truth, ledger.predictions
        self.conf, self.iou = conf, ledger.iou
        self.classes = tuple(ledger.truth.classes.names)
        self.unmatched, self.missed = ledger.false_from(conf), ledger.missed_from(conf)
        confused, taken, _ = match_leftovers(ledger, self.unmatched, self.missed)
        self.unmatched[confused], self.missed[taken] = False, False
        kept = ledger.hit_scores >= conf
        self.objects: Ints = np.concatenate([ledger.hit_objects[kept], taken])
        self.predictions: Ints = np.concatenate([ledger.hits[kept], confused])
        self._true = self._truth.label.take(self.objects)
        self._predicted = self._predictions.label.take(self.predictions)

    def __repr__(self) -> str:
        return f"<Confusion of {len(self.classes):,} classes at score {self.conf:.3g}>"

    @cached_property
    def matrix(self) -> Longs:
        """Rows are true classes and columns predicted ones, with the background last."""
        side = len(self.classes) + 1
        matrix = np.zeros((side, side), np.int64)
        true, predicted, counts = self._sparse
        matrix[true, predicted] = counts
        return matrix

    @cached_property
    def cells(self) -> list[Cell]:
        """Those that are not empty, largest first."""
        names = [*self.classes, None]
        order = np.argsort(-self._sparse[2], kind="stable")
        cells = self._sparse[:, order].T.tolist()
        return [Cell(names[true], names[predicted], n) for true, predicted, n in cells if n]

    @property
    def pairs(self) -> list[Cell]:
        """The cells of one class taken for another, largest first."""
        return [cell for cell in self.cells if None not in cell and cell.true != cell.predicted]

    def examples(self, true: str | None, predicted: str | None) -> tuple[Longs, Longs]:
        """One cell's rows of `result.truth` and of `result.predictions`; -1 for the background."""
        row, column = map([*self.classes, None].index, (true, predicted))
        if true is None:
            rows = np.flatnonzero(self.unmatched & (self._predictions.label == column))
            return np.full(len(rows), -1), rows
        if predicted is None:
            rows = np.flatnonzero(self.missed & (self._truth.label == row))
            return rows, np.full(len(rows), -1)
        chosen = (self._true == row) & (self._predicted == column)
        return self.objects[chosen].astype(np.int64), self.predictions[chosen].astype(np.int64)

    @cached_property
    def image_counts(self) -> Longs:
        """TP, FP and FN for each image."""
        right, paired = self._true == self._predicted, self._truth.image[self.objects]
        unmatched, missed = self._predictions.image[self.unmatched], self._truth.image[self.missed]
        hits, confused, false, unfound = (
            np.bincount(images, minlength=len(self._truth.images))
            for images in (paired[right], paired[~right], unmatched, missed)
        )
        return np.column_stack([hits, confused + false, confused + unfound])

    @cached_property
    def worst_images(self) -> Longs:
        """Indices into `result.truth.images` of those with mistakes, most mistakes first."""
        hits, mistakes = self.image_counts[:, 0], self.image_counts[:, 1:].sum(axis=1)
        return np.lexsort((hits, -mistakes))[: np.count_nonzero(mistakes)]

    @cached_property
    def _sparse(self) -> Longs:
        """Three rows: the true class, the predicted class and the count of each cell."""
        count = len(self.classes)
        cells, sizes = np.unique(self._true * np.int64(count) + self._predicted, return_counts=True)
        missed, unmatched = np.zeros((2, count), np.int64)
        count_labels(self._truth.label, self.missed.view(np.uint8), missed)
        count_labels(self._predictions.label, self.unmatched.view(np.uint8), unmatched)
        labels, background = np.arange(count), np.full(count, count)
        parts = [
            (*np.divmod(cells, count), sizes),
            (labels, background, missed),
            (background, labels, unmatched),
        ]
        return np.concatenate(parts, axis=1)


def match_leftovers(ledger: Ledger, false: Bools, missed: Bools) -> tuple[Ints, Ints, Floats]:
    """False positives that lie on a missed object of another class: both rows, and the overlap."""
    workers, on_object = ledger.scores.workers, np.zeros(len(false), bool)

    def screen_piece(scene: Scene, images: range) -> None:
        starts = pair(scene, images, ledger.bar, class_blind=True).starts
        rows = scene.ranked.rows_in(images)
        on_object[rows[starts[1:] != starts[:-1]]] = True

    def match_piece(scene: Scene, outcomes: Outcomes, images: range) -> None:
        pairs = pair(scene, images, ledger.bar, class_blind=True)
        rows = np.repeat(scene.ranked.rows_in(images), np.diff(pairs.starts))
        objects = scene.objects.rows_in(images)[pairs.objects]
        # Best-any matching leaves pairs of one class over, which would swell the diagonal.
        pairs.overlaps[scene.predictions.label[rows] == scene.truth.label[objects]] = -1
        match(scene, images, pairs, outcomes)

    parts: list[tuple[Ints, Ints, Floats]] = [(ledger.hits[:0], ledger.hits[:0], np.empty(0))]
    for whole in ledger.comparable_scenes(false, missed):
        # Few false positives lie on any missed object, and matching the others would be most of it.
        workers.map("Pairing", partial(screen_piece, whole), whole.pieces)
        scene = narrowed(whole, on_object, missed)
        scene.protocol = replace(scene.protocol, matching="best-free")
        outcomes = Outcomes(scene, ledger.lanes, with_partners=True)
        workers.map("Matching", partial(match_piece, scene, outcomes), scene.pieces)
        matched = np.flatnonzero(outcomes.true_positives(0))
        partners, overlaps = outcomes.partners[0, matched], outcomes.overlaps[0, matched]
        parts.append((scene.ranked.rows[matched], partners, overlaps))
    found, taken, overlaps = map(np.concatenate, zip(*parts, strict=True))
    return found, taken, overlaps
