"""AP against the IoU threshold."""

from typing import NamedTuple

from detscore.analysis.diagnosis.rescoring import rescored
from detscore.protocols.thresholds import COCO_THRESHOLDS, find_threshold
from detscore.scoring.scores import Scores, ThresholdScore

STILL_HIGH = 0.9  # Of the AP at the lowest threshold.


class IouCurve(NamedTuple):
    points: dict[float, ThresholdScore]
    falls_at: float | None
    """The first threshold at which AP has lost a tenth of what it began with."""


def iou_curve(scores: Scores) -> IouCurve:
    """Over the result's thresholds; a single one is joined by COCO's ten."""
    own = scores.protocol.iou_thresholds
    if len(own) == 1:
        others = [each for each in COCO_THRESHOLDS if find_threshold(own, each) is None]
        scores = rescored(scores, iou_thresholds=(*own, *others))
    points = scores.by_iou
    high = STILL_HIGH * next(iter(points.values())).ap
    return IouCurve(points, next((iou for iou, at in points.items() if at.ap < high), None))
