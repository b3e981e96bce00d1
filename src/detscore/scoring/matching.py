"""The second stage: from overlaps to each prediction's outcome in every lane."""

from copy import copy

import numpy as np

from detscore.kernels.matching import Matcher
from detscore.scoring.lanes import LANES_PER_WORD, Lanes
from detscore.scoring.pairing import Pairs, pair
from detscore.scoring.scene import Scene
from detscore.tables.arrays import Bools, Floats, Ints, Longs, Rows, Words, scattered
from detscore.workers import Workers

EVERY_ROW = slice(None)
MAX_CURVES = 1 << 24  # Classes times lanes. Each takes a few numbers of memory.


class Outcomes:
    """Bit words, by position. A prediction that is neither true nor false in a lane is ignored."""

    def __init__(self, scene: Scene, lanes: Lanes, *, with_partners: bool = False) -> None:
        lanes.check_curve_count(len(scene.truth.classes), MAX_CURVES)
        count, object_count = len(scene.ranked.rows), len(scene.objects.rows)
        self.lanes = lanes
        self.predictions: Words = scattered((lanes.word_count, count, 2), np.uint64)
        """The lanes in which each is a true positive, and those in which it is a false one."""
        self.required: Words = np.empty((lanes.word_count, object_count), np.uint64)
        """The lanes in which each object must be found."""
        self.totals: Longs = np.zeros((len(scene.truth.classes), len(lanes.views)), np.int64)
        """How many objects must be found, by class and view."""
        partnered_lanes = lanes.count if with_partners else 0
        self.partners: Ints = np.full((partnered_lanes, count), -1, np.int32)
        """By lane: the row of the object that each prediction matched."""
        self.overlaps: Floats = np.full((partnered_lanes, count), np.nan)

    def true_positives(self, lane: int, positions: Rows = EVERY_ROW) -> Bools:
        return _in_lane(self.predictions[..., 0], lane, positions)

    def false_positives(self, lane: int, positions: Rows = EVERY_ROW) -> Bools:
        return _in_lane(self.predictions[..., 1], lane, positions)

    def at(self, positions: Ints | Longs) -> "Outcomes":
        """With the outcomes of these predictions alone, in this order, and of all objects."""
        chosen = copy(self)
        chosen.predictions = self.predictions.take(positions, axis=1)
        return chosen

    def required_objects(self, lane: int) -> Bools:
        return _in_lane(self.required, lane, EVERY_ROW)


def _in_lane(words: Words, lane: int, positions: Rows) -> Bools:
    word, bit = divmod(lane, LANES_PER_WORD)
    is_set: Bools = words[word][positions] & np.uint64(1 << bit) != 0
    return is_set


def match(scene: Scene, images: range, pairs: Pairs, outcomes: Outcomes) -> Longs:
    """Fills these images' part of `outcomes`, and returns their part of its `totals`."""
    lanes, protocol = outcomes.lanes, scene.protocol
    positions, object_positions = scene.ranked.positions(images), scene.objects.positions(images)
    object_rows = scene.objects.rows[object_positions]
    places, flags = scene.places[positions], scene.flags(images)
    areas = scene.geometry.areas_of(scene.ranked.rows[positions])
    views = lanes.views
    if scene.truth.normalised:
        # Sizes in pixels are unknown, so a size range holds nothing.
        views = views.copy()
        views[(views[:, 0] > 0) | (views[:, 1] < protocol.largest_area), 0] = np.inf
    for word in range(lanes.word_count):
        matcher = Matcher(
            lanes.bars,
            lanes.passing[word],
            views,
            lanes.of_view[word],
            protocol.matching == "best-any",
            protocol.equal_overlaps == "last",
        )
        totals = np.zeros_like(outcomes.totals)
        matcher.load_objects(
            object_rows, scene.roles, scene.geometry.object_areas, scene.truth.label, totals
        )
        partners = outcomes.partners[lanes.in_word(word), positions]
        chosen = np.full(partners.shape, -1, np.int32)
        # Unless partners are wanted, `chosen` has no lanes and the matcher records none.
        matcher.run(*pairs, places, areas, flags, outcomes.predictions[word, positions], chosen)
        outcomes.required[word, object_positions] = matcher.counted
        if chosen.size:
            matched = chosen >= 0
            partners[matched] = object_rows[pairs.objects[chosen[matched]]]
            overlaps = outcomes.overlaps[lanes.in_word(word), positions]
            overlaps[matched] = pairs.overlaps[chosen[matched]]
    return totals


def match_scene(
    scene: Scene, lanes: Lanes, workers: Workers, *, with_partners: bool = False
) -> Outcomes:
    """Pairs and matches a few images at a time, so that all the pairs are never held at once."""
    outcomes = Outcomes(scene, lanes, with_partners=with_partners)

    def match_piece(images: range) -> tuple[int, Longs]:
        return images.stop, match(scene, images, pair(scene, images, lanes.bars[0]), outcomes)

    def add(piece: tuple[int, Longs]) -> bool:
        outcomes.totals += piece[1]
        workers.report("Matching", piece[0], len(scene.truth.images))
        return True

    workers.feed(match_piece, scene.pieces, add)
    return outcomes
