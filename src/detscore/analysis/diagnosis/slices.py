"""The figures of parts of the data, each scored by the rule of COCO's size ranges."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from detscore.kernels.pairing import Overlap
from detscore.scoring.counting import Counts
from detscore.scoring.curves import Figures, curves, rank_classes
from detscore.scoring.geometry import Geometry
from detscore.scoring.lanes import Lanes, View
from detscore.scoring.matching import match_scene
from detscore.scoring.scores import Scores
from detscore.scoring.summary import class_mean, headline_figures
from detscore.tables.arrays import Floats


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


class _Valued(Geometry):
    """The same shapes, with a slicing's values in place of their areas."""

    def __init__(self, geometry: Geometry, slicing: Slicing) -> None:
        self.geometry = geometry
        self.object_areas, self.prediction_areas = slicing.object_values, slicing.prediction_values

    def overlap(self, floor: float) -> Overlap:
        return self.geometry.overlap(floor)


def score_slices(scores: Scores, slicing: Slicing) -> dict[str, Slice]:
    """Leaves out the slices that have neither objects nor false positives."""
    if not slicing.ranges:
        return {}
    protocol, workers = scores.protocol, scores.workers
    scene = copy(scores.scene)
    scene.geometry = _Valued(scene.geometry, slicing)
    # The matcher empties the size ranges of normalised boxes, but these values are no sizes.
    scene.truth = replace(scene.truth, normalised=False)
    thresholds = protocol.iou_thresholds
    views = [View(*bounds, scene.cap) for bounds in slicing.ranges.values()]
    outcomes = match_scene(scene, Lanes(thresholds, views, protocol), workers)
    ap, recall, _ = curves(scene, outcomes, rank_classes(scene, outcomes, workers), workers)
    kept = np.flatnonzero(scene.predictions.score[scene.ranked.rows] >= scores.operating_score)
    slices = {}
    for view, name in enumerate(slicing.ranges):
        lane = view * len(thresholds) + scores.operating_lane
        objects = int(outcomes.totals[:, view].sum())
        tp = int(outcomes.true_positives(lane, kept).sum())
        fp = int(outcomes.false_positives(lane, kept).sum())
        figures = headline_figures(Figures(ap[:, view:], recall[:, view:], None), protocol)
        metrics = {f"m{figure}": class_mean(values) for figure, values in figures}
        if objects or fp:
            slices[name] = Slice(tp, fp, objects - tp, objects, metrics)
    return slices
