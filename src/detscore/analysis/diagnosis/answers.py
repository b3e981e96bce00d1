"""Every part of a diagnosis, each computed when it is first asked for."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from detscore.analysis.diagnosis.box_bias import BoxBias
from detscore.analysis.diagnosis.calibration import Calibration, calibrate
from detscore.analysis.diagnosis.confusion import Confusion
from detscore.analysis.diagnosis.deployment import Goals, Thresholds
from detscore.analysis.diagnosis.error_types import Errors
from detscore.analysis.diagnosis.iou_curve import IouCurve, iou_curve
from detscore.analysis.diagnosis.label_audit import Audit
from detscore.analysis.diagnosis.ledger import Ledger
from detscore.analysis.diagnosis.slices import Slice, Slicing, score_slices
from detscore.analysis.diagnosis.slicings import BUILT_IN
from detscore.scoring.scores import Scores


class Answers:
    def __init__(self, result: Scores, goals: Goals, slicings: Mapping[str, Slicing]) -> None:
        self.result = result
        self.goals = goals
        self.slicings = slicings
        """Those that were asked for. The built-in ones are always there."""

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.result)

    @cached_property
    def iou_curve(self) -> IouCurve:
        return iou_curve(self.result)

    @property
    def ap_by_iou(self) -> dict[float, float]:
        return {iou: at.ap for iou, at in self.iou_curve.points.items()}

    @cached_property
    def errors(self) -> Errors:
        return Errors(self.ledger)

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion(self.ledger, self.result.operating_score)

    @cached_property
    def weakest_classes(self) -> list[str]:
        """The classes that have objects, by rising AP."""
        ap = self.result.figures.ap[:, 0].mean(axis=1)
        order = np.argsort(ap, kind="stable")[: np.count_nonzero(self.result.objects)]
        return [self.result.truth.classes.names[label] for label in order]

    @cached_property
    def suspect_labels(self) -> Audit:
        return Audit(self.ledger)

    @cached_property
    def box_bias(self) -> BoxBias:
        return BoxBias(self.ledger)

    @cached_property
    def thresholds(self) -> Thresholds:
        return Thresholds(self.ledger, self.goals)

    @cached_property
    def calibration(self) -> Calibration:
        return calibrate(self.ledger)

    @cached_property
    def chosen_slices(self) -> dict[str, dict[str, Slice]]:
        # One at a time, since a file of attributes may make hundreds of slices.
        return {
            name: score_slices(self.result, {name: slicing})[name]
            for name, slicing in self.slicings.items()
        }

    @cached_property
    def slices(self) -> dict[str, dict[str, Slice]]:
        built_in = {
            name: slicing(self.result)
            for name, slicing in BUILT_IN.items()
            if name not in self.slicings
        }
        return score_slices(self.result, built_in) | self.chosen_slices
