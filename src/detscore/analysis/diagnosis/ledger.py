"""A result's own matches at its operating IoU, as every diagnosis reads them."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property

import numpy as np

from detscore.kernels.outcomes import spread_outcomes
from detscore.kernels.subsets import keep_rows
from detscore.scoring.lanes import LANES_PER_WORD, Lanes
from detscore.scoring.matching import match_scene
from detscore.scoring.ranking import Grouping, cut_into_pieces
from detscore.scoring.scene import Scene
from detscore.scoring.scores import Scores
from detscore.scoring.summary import summary_views
from detscore.tables.arrays import Bools, Floats, Ints

# A prediction is confident if it scores within this share of the median hit.
CONFIDENCE_MARGIN = 0.2
SMALLEST_PIECE = 2048


class Ledger:
    """`hits` are rows of `predictions`, and the other `hit_` arrays run beside them.

    Masks are by row of `truth` or of `predictions`.
    """

    def __init__(self, scores: Scores) -> None:
        self.scores = scores
        self.truth, self.predictions = scores.truth, scores.predictions
        scene, protocol = scores.scene, scores.protocol
        self.lane = scores.operating_lane
        self.iou = protocol.iou_thresholds[self.lane]
        self.lanes = Lanes([self.iou], summary_views(protocol)[:1], protocol)
        self.bar = float(self.lanes.bars[0])
        self.required: Bools = np.zeros(len(self.truth), bool)
        self.required[scene.objects.rows] = scores.outcomes.required_objects(self.lane)

        word, bit = divmod(self.lane, LANES_PER_WORD)
        true, false = np.zeros((2, len(self.predictions)), np.uint8)
        spread_outcomes(scores.outcomes.predictions[word], bit, scene.ranked.rows, true, false)
        self.true: Bools = true.view(bool)
        self.false: Bools = false.view(bool)
        # No other prediction took an object that a hit could have, so alone they pair up the same.
        alone = narrowed(scene, self.true, np.ones(len(self.truth), bool))
        outcomes = match_scene(alone, self.lanes, scores.workers, with_partners=True)
        self.hits: Ints = alone.ranked.rows
        self.hit_objects: Ints = outcomes.partners[0]
        self.hit_overlaps: Floats = outcomes.overlaps[0]
        self.hit_scores: Floats = self.predictions.score.take(self.hits)

    @cached_property
    def typical_score(self) -> float:
        """Of the hits. Judging by it suits any scale of scores."""
        return float(np.median(self.hit_scores)) if len(self.hits) else np.nan

    @property
    def confident_score(self) -> float:
        return self.typical_score - CONFIDENCE_MARGIN * abs(self.typical_score)

    def false_from(self, conf: float) -> Bools:
        return self.false & (self.predictions.score >= conf)

    def missed_from(self, conf: float) -> Bools:
        """The objects that no prediction of this score or more found."""
        missed = self.required.copy()
        missed[self.hit_objects[self.hit_scores >= conf]] = False
        return missed

    def comparable_scenes(self, predictions: Bools, objects: Bools) -> Iterator[Scene]:
        """Scenes of just these rows, within each of which shapes of any class can be overlapped."""
        true, found = self.truth.keypoints, self.predictions.keypoints
        if true is None or found is None:
            yield narrowed(self.scores.scene, predictions, objects)
            return
        # OKS compares point with point, so it is undefined between skeletons of unequal size.
        for size in np.unique(true.lengths[objects]):
            yield narrowed(
                self.scores.scene,
                predictions & (found.lengths == size),
                objects & (true.lengths == size),
            )


def narrowed(scene: Scene, predictions: Bools, objects: Bools) -> Scene:
    """Shares the measured geometry, and keeps the rows' numbers. The cap is taken as applied."""

    def kept(grouping: Grouping, chosen: Bools) -> Grouping:
        rows, starts = np.empty(len(grouping.rows) + 1, np.int32), np.zeros_like(grouping.starts)
        keep_rows(*grouping, chosen.view(np.uint8), rows, starts)
        return Grouping(rows[: starts[-1]], starts)

    part = copy(scene)
    part.ranked, part.objects = kept(scene.ranked, predictions), kept(scene.objects, objects)
    part.places = np.zeros(len(part.ranked.rows), np.int32)
    # What is kept may be dense in work, so it is shared out among threads even when it is little.
    size = min(len(part.places) // 4, 2 * scene.geometry.predictions_per_piece)
    part.pieces = cut_into_pieces(part.ranked.starts, max(size, SMALLEST_PIECE))
    return part
