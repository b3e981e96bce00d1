"""The third stage: from outcomes to AP and recall, for each class and lane."""

from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np

from detscore.kernels import views
from detscore.kernels.curves import Integrator, Tally
from detscore.kernels.ordering import RankKeys
from detscore.protocols.protocol import Interpolation
from detscore.scoring.matching import Outcomes
from detscore.scoring.ranking import RANKED_PER_PIECE, Grouping, cut_into_pieces
from detscore.scoring.scene import Scene
from detscore.tables.arrays import Floats, Ints, Longs, Words, scattered
from detscore.workers import Workers

# k x 0.01 and k x 0.1, which are not the plain decimals: a recall of 7/10 misses its grid point.
FINE_GRID = np.arange(101, dtype=np.float64) * 0.01
COARSE_GRID = np.arange(11, dtype=np.float64) * 0.1
INTERPOLATIONS: dict[Interpolation, tuple[int, Floats]] = {
    "101-point": (views.SAMPLED, FINE_GRID),
    "11-point": (views.SAMPLED, COARSE_GRID),
    "all-point": (views.AREA, FINE_GRID),
    "trapezoid-drop": (views.TRAPEZOID_DROP, FINE_GRID),
    "trapezoid-slope": (views.TRAPEZOID_SLOPE, FINE_GRID),
}


class Figures(NamedTuple):
    """By class, view and threshold. NaN where a class has no objects in a view.

    The last views may have only `recall`.
    """

    ap: Floats
    recall: Floats
    samples: Floats | None
    """The precision at each recall of the grid, on a fourth axis."""


def rank_classes(scene: Scene, outcomes: Outcomes, workers: Workers) -> Grouping:
    """For each class, the positions that count in any lane, by score, image and input order."""
    score, label = scene.predictions.score, scene.predictions.label
    class_count = len(scene.truth.classes)
    return rank_rows(score, label, class_count, scene.ranked.rows, outcomes.predictions, workers)


def rank_rows(
    score: Floats, label: Ints, class_count: int, rows: Ints, words: Words, workers: Workers
) -> Grouping:
    """`rank_classes` on plain arrays: position `i` has the row `rows[i]` and `words[:, i]`."""
    packer = RankKeys(score, label, class_count, rows)
    counting = words[0] if len(words) == 1 else np.bitwise_or.reduce(words)
    keys, filled = scattered((len(counting),), np.uint64), 0

    def pack(first: int) -> Words:
        piece = slice(first, first + RANKED_PER_PIECE)
        return keys[first : first + packer.pack(first, counting[piece], keys[piece])]

    def append(packed: Words) -> bool:
        """Closes the gap that the positions left out so far have made."""
        nonlocal filled
        keys[filled : filled + len(packed)] = packed
        filled += len(packed)
        return True

    workers.feed(pack, range(0, len(keys), RANKED_PER_PIECE), append)
    keys = keys[:filled]
    _sort(keys, workers)
    firsts = np.arange(class_count + 1, dtype=np.uint64) << np.uint64(packer.class_shift)
    ranked = Grouping(
        scattered((filled,), np.int32), np.searchsorted(keys, firsts).astype(np.int64)
    )

    def unpack(classes: range) -> None:
        packer.unpack(keys[ranked.positions(classes)], ranked.rows_in(classes))

    workers.map("Sorting", unpack, cut_into_pieces(ranked.starts, RANKED_PER_PIECE))
    return ranked


def _sort(keys: Words, workers: Workers) -> None:
    """In place. Parts are split at their medians until each thread has one."""

    def halve(part: Words) -> list[Words]:
        part.partition(middle := len(part) // 2)
        return [part[:middle], part[middle:]]

    parts = [keys]
    while len(parts) < workers.thread_count and len(parts[0]) > 4 * RANKED_PER_PIECE:
        parts = [*chain(*workers.map("Sorting", halve, parts))]
    workers.map("Sorting", np.ndarray.sort, parts)


def curves(
    scene: Scene,
    outcomes: Outcomes,
    ranked: Grouping,
    workers: Workers,
    *,
    image_weights: Longs | None = None,
    with_samples: bool = False,
    grid: Floats | None = None,
    ap_views: int | None = None,
) -> Figures:
    """An image of weight n counts as n copies of itself. `grid` replaces the protocol's recalls.

    With `ap_views`, the views after so many get only their recall, which costs far less.
    """
    lanes, totals = outcomes.lanes, outcomes.totals
    if image_weights is not None:
        ranked, totals = _weighted(scene, outcomes, ranked, image_weights)
    method, own_grid = INTERPOLATIONS[scene.protocol.interpolation]
    recalls = own_grid if grid is None else grid
    objects = np.repeat(totals, lanes.shape[1], axis=1)
    ap_shape = (*totals[:, :ap_views].shape, lanes.shape[1])
    ap, found = np.full((len(totals), prod(ap_shape[1:])), np.nan), np.zeros_like(objects)
    samples = np.full((*ap.shape, len(recalls) * with_samples), np.nan)

    def integrate(piece: tuple[range, int, Longs]) -> None:
        classes, word, chosen = piece
        starts = ranked.bounds(classes)
        largest = int(np.diff(starts).max())
        cells = slice(classes.start, classes.stop)
        Integrator(method, recalls, scene.protocol.precision_epsilon, largest).integrate_classes(
            Tally(outcomes.predictions[word], largest),
            ranked.rows,
            starts,
            chosen,
            objects[cells],
            ap[cells],
            found[cells],
            samples[cells].reshape(len(classes), -1),
        )

    pieces = []
    for classes in cut_into_pieces(ranked.starts, RANKED_PER_PIECE // 2):
        # A class that holds most predictions is shared out by lanes.
        size = int(ranked.starts[classes.stop] - ranked.starts[classes.start])
        shares = max(1, min(size // RANKED_PER_PIECE, workers.thread_count))
        for word in range(lanes.word_count):
            in_word = np.arange(lanes.count, dtype=np.int64)[lanes.in_word(word)]
            pieces += [(classes, word, in_word[share::shares].copy()) for share in range(shares)]
    workers.map("Drawing curves", integrate, pieces)
    return Figures(
        ap.reshape(ap_shape),
        (found / np.where(objects > 0, objects, np.nan)).reshape(len(totals), *lanes.shape),
        samples.reshape(*ap_shape, len(recalls)) if with_samples else None,
    )


def _weighted(
    scene: Scene, outcomes: Outcomes, ranked: Grouping, image_weights: Longs
) -> tuple[Grouping, Longs]:
    """The ranking with each position repeated by its image's weight, and the totals to match."""
    copies = np.repeat(image_weights, np.diff(scene.ranked.starts))[ranked.rows]
    rows: Ints = np.repeat(ranked.rows, copies)
    starts = np.concatenate([[0], np.cumsum(copies)])[ranked.starts]
    weights = np.repeat(image_weights, np.diff(scene.objects.starts))
    labels = scene.truth.label[scene.objects.rows]
    view_count, threshold_count = outcomes.lanes.shape
    totals = np.zeros_like(outcomes.totals)
    for view in range(view_count):
        required = outcomes.required_objects(view * threshold_count)
        totals[:, view] = np.bincount(labels, weights * required, len(totals))
    return Grouping(rows, starts), totals
