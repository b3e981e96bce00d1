"""Groups rows by image, and ranks each image's predictions by score."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from detscore.kernels import ordering
from detscore.tables.arrays import Bools, Ints, Longs, scattered
from detscore.tables.detections import Predictions
from detscore.workers import Workers

# Below this, a thread costs more than it saves.
RANKED_PER_PIECE = 65536


class Grouping(NamedTuple):
    """Group `i`, such as an image or a class, has `rows[starts[i]:starts[i + 1]]`."""

    rows: Ints
    starts: Longs

    def positions(self, groups: range) -> slice:
        return slice(int(self.starts[groups.start]), int(self.starts[groups.stop]))

    def rows_in(self, groups: range) -> Ints:
        return self.rows[self.positions(groups)]

    def group(self, index: int) -> Ints:
        return self.rows_in(range(index, index + 1))

    def bounds(self, groups: range) -> Longs:
        """The start of each, and the end of the last."""
        return self.starts[groups.start : groups.stop + 1]


def grouped(groups: Ints, count: int, dropped: Bools | None = None) -> Grouping:
    """In input order within each group. Dropped rows go to one more group, which is cut off."""
    if dropped is not None:
        groups = np.where(dropped, np.int32(count), groups)
    starts, rows = np.zeros(count + 3, np.int64), scattered(groups.shape, np.int32)
    ordering.group_rows(groups, starts, rows)
    return Grouping(rows[: starts[count]], starts[: count + 1])


def cut_into_pieces(starts: Longs, rows_per_piece: int) -> list[range]:
    """Ranges of groups that each hold about so many rows, or one larger group."""
    cuts = np.searchsorted(starts, np.arange(rows_per_piece, starts[-1], rows_per_piece))
    bounds = sorted({0, *cuts.tolist(), len(starts) - 1})
    return [range(first, stop) for first, stop in pairwise(bounds)]


def rank(
    predictions: Predictions, grouping: Grouping, *, per_class: bool, workers: Workers
) -> Ints:
    """Sorts the grouping's rows by score, and gives each position its place under the cap."""
    places = scattered(grouping.rows.shape, np.int32)
    class_count = len(predictions.classes) if per_class else 0

    def rank_piece(images: range) -> None:
        positions = grouping.positions(images)
        ordering.rank_in_images(
            predictions.score,
            predictions.label,
            class_count,
            grouping.bounds(images),
            grouping.rows[positions],
            places[positions],
        )

    workers.map("Ranking", rank_piece, cut_into_pieces(grouping.starts, RANKED_PER_PIECE))
    return places
