"""Which model is better, and whether the gap is more than noise."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

from detscore.analysis.statistics.bootstrap import Bootstrap, Resampling, bootstrap
from detscore.analysis.statistics.changed_objects import ChangedObjects, changed_objects
from detscore.analysis.statistics.footing import refuse_unlike_signatures, unequal_cut
from detscore.analysis.statistics.intervals import few_images
from detscore.analysis.statistics.uncertainty import (
    ROUNDING,
    SIGNIFICANCE,
    Interval,
    holm,
    lowest_p_value,
    metric_intervals,
    tested_differences,
)
from detscore.scoring.scores import Scores
from detscore.tables.errors import InputError, quoted
from detscore.workers import Progress


@dataclass(frozen=True)
class Difference:
    """The model's figure less the baseline's, with its 95% interval and two-sided p-value."""

    model: str
    baseline: str
    metric: str
    difference: float
    interval: Interval
    images: int
    """How many hold an object that the figure is about."""
    p_value: float

    @property
    def testable(self) -> bool:
        """False where the images are too few for any difference to be significant."""
        return lowest_p_value(self.images) < SIGNIFICANCE

    @property
    def significant(self) -> bool:
        return self.p_value < SIGNIFICANCE

    def is_worse(self, margin: float = 0) -> bool:
        """Whether this is a drop that exceeds both noise and the margin."""
        return self.significant and -self.difference > checked_margin(margin) + ROUNDING


@dataclass(frozen=True)
class ClassDifference(Difference):
    """Its `p_value` is corrected for testing every class, by Holm's method. Its interval is not."""

    class_name: str
    uncorrected_p_value: float


class PairedScores:
    """Sets each model against the first, on the same resamples of the images."""

    def __init__(
        self, models: Mapping[str, Scores], resampling: Resampling, progress: Progress | None = None
    ) -> None:
        refuse_unlike_signatures(models)
        self.models = dict(models)
        self.resampling = resampling
        self.baseline, *self.challengers = models
        self.primary = models[self.baseline].primary
        drawn = {name: bootstrap(scores, resampling, progress) for name, scores in models.items()}
        self.intervals = {name: metric_intervals(each.metrics) for name, each in drawn.items()}
        """Each model's own, by metric."""
        self.differences = [
            Difference(name, self.baseline, *tested)
            for name in self.challengers
            for tested in tested_differences(drawn[self.baseline].metrics, drawn[name].metrics)
        ]
        self.per_class = [
            difference for name in self.challengers for difference in self._by_class(name, drawn)
        ]
        """In the primary metric, for the classes that have objects."""
        cut = unequal_cut(models)
        self.suggested_min_score = cut.min_score if cut else None
        self.warnings = [*([cut.message] if cut else []), *few_images(drawn[self.baseline])]

    @property
    def signature(self) -> str:
        return self.models[self.baseline].signature

    @property
    def headlines(self) -> list[Difference]:
        """Each model's difference in the primary metric."""
        return [each for each in self.differences if each.metric == self.primary]

    def worse(self, margin: float = 0) -> list[Difference]:
        """The headlines that fail the gate: those that drop by more than noise and the margin."""
        checked_margin(margin)
        return [each for each in self.headlines if each.is_worse(margin)]

    @cached_property
    def objects(self) -> dict[str, ChangedObjects]:
        baseline = self.models[self.baseline]
        return {name: changed_objects(baseline, self.models[name]) for name in self.challengers}

    def _by_class(self, model: str, drawn: Mapping[str, Bootstrap]) -> list[ClassDifference]:
        metric = self.primary.removeprefix("m")
        before = drawn[self.baseline].per_class[metric]
        # By name: a model that predicts classes of its own may number the others differently.
        tested = tested_differences(before, drawn[model].per_class[metric].chosen(before.names))
        corrected = holm([each.p_value for each in tested])
        return [
            ClassDifference(model, self.baseline, metric, lead, span, images, p_value, name, plain)
            for (name, lead, span, images, plain), p_value in zip(tested, corrected, strict=True)
        ]


def checked_margin(margin: object) -> float:
    if not (isinstance(margin, Real) and 0 <= float(margin) < 1):
        raise InputError(
            "The margin of --fail-if-worse must be 0 or more and below 1, such as 0.01 or 1%, "
            f"not {quoted(margin)}."
        )
    return float(margin)
