"""The outcome of scoring. The summary is computed at once, and everything else on first use."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import nan
from typing import TYPE_CHECKING, Any

import numpy as np

from detscore.protocols.protocol import Protocol
from detscore.protocols.thresholds import find_threshold, span_name
from detscore.scoring import summary
from detscore.scoring.cap import settled_cap
from detscore.scoring.census import Census
from detscore.scoring.class_rates import class_rates
from detscore.scoring.counting import Counts, OperatingPoint, Rates, best_f1_score, class_counts
from detscore.scoring.curves import curves, rank_classes
from detscore.scoring.lanes import Lanes
from detscore.scoring.matching import match_scene
from detscore.scoring.scene import Scene
from detscore.scoring.selection import Selection, selected
from detscore.scoring.summary import class_mean
from detscore.tables.arrays import Bools, Floats, Longs
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.tasks import Task, with_shapes_of
from detscore.workers import Workers

if TYPE_CHECKING:
    from detscore.scoring.full_curves import Curves, RawCurve
    from detscore.scoring.matches import Matches


@dataclass(frozen=True)
class ClassScore(Counts):
    """One class's figures. The counts are those at the operating point."""

    objects: int
    metrics: Mapping[str, float] = field(repr=False)
    """As the overall metrics, without the leading "m": AP50-95, AP50, AR@100 and so on."""
    ap50_95: float
    ap50: float
    ap75: float


@dataclass(frozen=True)
class ThresholdScore(Counts):
    """Mean AP at one IoU threshold, and the counts there at the operating point's score."""

    ap: float


class Scores:
    """Scores two joined tables. Every figure runs from 0 to 1, and an undefined one is NaN."""

    def __init__(
        self,
        truth: GroundTruth,
        predictions: Predictions,
        task: Task,
        protocol: Protocol,
        *,
        selection: Selection | None = None,
        conf: float | None = None,
        workers: Workers | None = None,
    ) -> None:
        self.task = task
        self.selection = selection = selection or Selection()
        self.conf = conf
        workers = workers or Workers()
        self.workers = Workers(workers.threads)  # Progress is reported only during this call.
        self.whole_truth = truth = with_shapes_of(truth, task)
        self.whole_predictions = predictions = with_shapes_of(predictions, task)
        protocol, cap_notes = settled_cap(truth, protocol, class_agnostic=selection.class_agnostic)
        self.protocol = protocol
        self.truth, self.predictions = selected(truth, predictions, selection, protocol, workers)

        scene = self.scene = Scene(self.truth, self.predictions, task, protocol, workers)
        lanes = Lanes(protocol.iou_thresholds, summary.summary_views(protocol), protocol)
        self.outcomes = match_scene(scene, lanes, workers)
        self.totals = self.outcomes.totals
        """How many objects had to be found, by class and view."""
        self.census = Census(self.predictions)
        self.ranked = rank_classes(scene, self.outcomes, workers)
        """By class and best first: positions in `scene.ranked`, not rows of `predictions`."""
        ap_views = summary.size_view_count(protocol)
        self.figures = curves(scene, self.outcomes, self.ranked, workers, ap_views=ap_views)

        self.primary = f"mAP{span_name(protocol.iou_thresholds)}"
        """The name of the headline among the `metrics`."""
        self.metrics = self._summary()
        self.warnings = [*truth.notes, *predictions.notes, *cap_notes, *scene.geometry.notes]

    @property
    def map50_95(self) -> float:
        return self.metrics.get("mAP50-95", nan)

    @property
    def map50(self) -> float:
        return self.metrics.get("mAP50", nan)

    @property
    def map75(self) -> float:
        return self.metrics.get("mAP75", nan)

    @property
    def objects(self) -> Longs:
        """For each class, the number of objects that had to be found."""
        return self.totals[:, 0]

    @cached_property
    def weighted(self) -> dict[str, float]:
        """The headline figures with each class weighted by its number of objects."""
        headlines = summary.headline_figures(self.figures, self.protocol)
        weights = self.objects.astype(np.float64)
        return {f"m{name}": class_mean(values, weights) for name, values in headlines}

    @cached_property
    def operating_point(self) -> OperatingPoint:
        """At `conf`, or else at the best F1; at IoU 0.5, or else at the lowest threshold."""
        lane = self.operating_lane
        tp, fp, fn = self._counts[lane].sum(axis=0).tolist()
        conf, by_class = self._operating_rates
        rates = None if by_class is None else Rates(*map(class_mean, by_class.T))
        return OperatingPoint(tp, fp, fn, conf, self.protocol.iou_thresholds[lane], rates=rates)

    @cached_property
    def fitness(self) -> float:
        """What Ultralytics picks its best epoch by, and NaN under other protocols.

        That of masks or poses includes that of their boxes, and so runs up to 2.
        """
        if not self.protocol.fitness:
            return nan
        own = sum(weight * self.metrics.get(name, nan) for name, weight in self.protocol.fitness)
        return own if self.task in ("bbox", "obb") else own + self._box_fitness

    @cached_property
    def per_class(self) -> dict[str, ClassScore]:
        makers = summary.headline_figures, summary.size_figures, summary.recall_figures
        columns = {
            name: values.tolist()
            for make in makers
            for name, values in make(self.figures, self.protocol)
        }
        per_class, rates = {}, self._operating_rates[1]
        for label, name in enumerate(self.truth.classes.names):
            metrics = {figure: values[label] for figure, values in columns.items()}
            tp, fp, fn = self._counts[self.operating_lane, label].tolist()
            per_class[name] = ClassScore(
                tp,
                fp,
                fn,
                rates=None if rates is None else Rates(*rates[label].tolist()),
                objects=int(self.objects[label]),
                metrics=metrics,
                ap50_95=metrics.get("AP50-95", nan),
                ap50=metrics.get("AP50", nan),
                ap75=metrics.get("AP75", nan),
            )
        return per_class

    @cached_property
    def by_iou(self) -> dict[float, ThresholdScore]:
        totals = zip(self.protocol.iou_thresholds, self._counts.sum(axis=1).tolist(), strict=True)
        return {
            round(iou, 6): ThresholdScore(tp, fp, fn, class_mean(self.figures.ap[:, 0, lane]))
            for lane, (iou, (tp, fp, fn)) in enumerate(totals)
        }

    @cached_property
    def matches(self) -> "Matches":
        """At the operating point's IoU."""
        return self.matches_at(self.protocol.iou_thresholds[self.operating_lane])

    def matches_at(self, iou: float) -> "Matches":
        from detscore.scoring.matches import find_matches

        lane = find_threshold(self.protocol.iou_thresholds, iou)
        exact = iou if lane is None else self.protocol.iou_thresholds[lane]
        return find_matches(self.scene, exact, self.workers)

    @cached_property
    def curves(self) -> "Curves":
        from detscore.scoring.full_curves import full_curves

        return full_curves(self.scene, self.workers)

    def raw_curve(self, name: str, iou: float = 0.5) -> "RawCurve":
        from detscore.scoring.full_curves import raw_curve

        return raw_curve(self.scene, self.outcomes, self.ranked, name, iou)

    @cached_property
    def signature_fields(self) -> dict[str, str]:
        from detscore.scoring.signature import signature_fields

        return signature_fields(self.whole_truth, self.task, self.protocol, self.selection)

    @property
    def signature(self) -> str:
        return "|".join(f"{name}:{value}" for name, value in self.signature_fields.items())

    @cached_property
    def scene(self) -> Scene:
        """Holds compiled kernels, so it is made again after unpickling."""
        return Scene(self.truth, self.predictions, self.task, self.protocol, self.workers)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "scene"}

    @property
    def operating_lane(self) -> int:
        return find_threshold(self.protocol.iou_thresholds, 0.5) or 0

    @property
    def operating_score(self) -> float:
        """The operating point's `conf`, without the cost of its counts."""
        return self._operating_rates[0]

    @cached_property
    def _operating_rates(self) -> tuple[float, Floats | None]:
        """The score, and each class's rates there unless they follow from the counts."""
        lane = self.operating_lane
        if self.protocol.operating_point == "class-mean":
            return class_rates(self.scene, self.outcomes, self.ranked, lane, self.conf)
        if self.conf is not None:
            return self.conf, None
        return best_f1_score(self.scene, self.outcomes, lane), None

    @cached_property
    def _box_fitness(self) -> float:
        boxes = Scores(self.truth, self.predictions, "bbox", self.protocol, workers=self.workers)
        return boxes.fitness

    @cached_property
    def _counts(self) -> Longs:
        return class_counts(self.scene, self.outcomes, self.operating_score)

    def _group_ap(self, name: str, images: Bools) -> Floats:
        """By class and threshold, on these images alone. A cluster's scores look it up by name."""
        weights = images.astype(np.int64)
        part = curves(
            self.scene, self.outcomes, self.ranked, self.workers, image_weights=weights, ap_views=1
        )
        return part.ap[:, 0]

    def _summary(self) -> dict[str, float]:
        figures, protocol = self.figures, self.protocol
        precisions = [
            *summary.headline_figures(figures, protocol),
            *summary.size_figures(figures, protocol),
        ]
        metrics = {f"m{name}": class_mean(values) for name, values in precisions}
        for name, members in summary.class_groups(self.truth, protocol):
            metrics[f"m{name}"] = class_mean(precisions[0].values[members])
        for name, members in summary.image_groups(self.truth, protocol):
            metrics[f"m{name}"] = class_mean(self._group_ap(name, members).mean(axis=1))
        recalls = summary.recall_figures(figures, protocol)
        return metrics | {f"m{name}": class_mean(values) for name, values in recalls}
