"""The figures of parts of the data, each scored by the rule of COCO's size ranges."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from detscore.scoring.counting import Counts
from detscore.scoring.curves import Figures, curves, rank_rows
from detscore.scoring.geometry import WithAreas
from detscore.scoring.lanes import Lanes, View
from detscore.scoring.matching import Outcomes, match
from detscore.scoring.pairing import pair
from detscore.scoring.ranking import Grouping
from detscore.scoring.scene import Scene
from detscore.scoring.scores import Scores
from detscore.scoring.summary import class_mean, headline_figures
from detscore.tables.arrays import Floats, Longs


class Slicing(NamedTuple):
    """A slice holds the rows whose value is in its range, ends included. NaN is in every slice."""

    ranges: Mapping[str, tuple[float, float]]
    object_values: Floats
    prediction_values: Floats


@dataclass(frozen=True)
class Slice(Counts):
    """The counts are those at the operating point."""

    objects: int
    metrics: Mapping[str, float]


def score_slices(scores: Scores, slicings: Mapping[str, Slicing]) -> dict[str, dict[str, Slice]]:
    """The slicings share one pairing and one ranking, and their outcomes are all held at once."""
    scene, workers = scores.scene, scores.workers
    runs = {name: _prepared(scene, each) for name, each in slicings.items() if each.ranges}
    if not runs:
        return {name: {} for name in slicings}

    def match_piece(images: range) -> list[Longs]:
        pairs = pair(scene, images, scores.outcomes.lanes.bars[0])
        return [match(valued, images, pairs, outcomes) for valued, outcomes in runs.values()]

    def add(totals: list[Longs]) -> bool:
        for (_, outcomes), own in zip(runs.values(), totals, strict=True):
            outcomes.totals += own
        return True

    workers.feed(match_piece, scene.pieces, add)
    counting = np.zeros((1, len(scene.ranked.rows), 2), np.uint64)
    for _, outcomes in runs.values():
        for words in outcomes.predictions:
            counting |= words
    found, class_count = scene.predictions, len(scene.truth.classes)
    ranked = rank_rows(found.score, found.label, class_count, scene.ranked.rows, counting, workers)
    kept = np.flatnonzero(found.score.take(scene.ranked.rows) >= scores.operating_score)
    return {
        name: dict(_slices(scores, each.ranges, runs[name][1], ranked, kept)) if each.ranges else {}
        for name, each in slicings.items()
    }


def _prepared(scene: Scene, slicing: Slicing) -> tuple[Scene, Outcomes]:
    valued = copy(scene)
    valued.geometry = WithAreas(scene.geometry, slicing.object_values, slicing.prediction_values)
    # The matcher empties the size ranges of normalised boxes, but these values are no sizes.
    valued.truth = replace(scene.truth, normalised=False)
    views = [View(*bounds, scene.cap) for bounds in slicing.ranges.values()]
    return valued, Outcomes(valued, Lanes(scene.protocol.iou_thresholds, views, scene.protocol))


def _slices(
    scores: Scores, names: Iterable[str], outcomes: Outcomes, ranked: Grouping, kept: Longs
) -> Iterator[tuple[str, Slice]]:
    """Leaves out those that have neither objects nor false positives among the `kept` positions."""
    ap, recall, _ = curves(scores.scene, outcomes, ranked, scores.workers)
    reaching = outcomes.at(kept)
    for view, name in enumerate(names):
        lane = view * outcomes.lanes.shape[1] + scores.operating_lane
        objects = int(outcomes.totals[:, view].sum())
        tp = int(np.count_nonzero(reaching.true_positives(lane)))
        fp = int(np.count_nonzero(reaching.false_positives(lane)))
        figures = headline_figures(Figures(ap[:, view:], recall[:, view:], None), scores.protocol)
        metrics = {f"m{figure}": class_mean(values) for figure, values in figures}
        if objects or fp:
            yield name, Slice(tp, fp, objects - tp, objects, metrics)
