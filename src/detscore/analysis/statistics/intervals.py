"""How far each figure might move on other images of the same kind."""

from dataclasses import dataclass

import numpy as np

from detscore.analysis.statistics.bootstrap import Bootstrap, Resampling, bootstrap
from detscore.analysis.statistics.uncertainty import Interval, intervals_of, metric_intervals
from detscore.scoring.scores import Scores
from detscore.workers import Progress

# Where the simulation's coverage falls away; docs/compare.md has the figures.
FEWEST_IMAGES = 50
# Where the bias of the mean outgrows its noise.
FEWEST_IMAGES_PER_CLASS = 20
MOST_RARE_CLASSES = 0.25


@dataclass(frozen=True)
class Intervals:
    """95% intervals, each `(low, high)`. `intervals["mAP50"]` reads the `metrics`."""

    metrics: dict[str, Interval]
    per_class: dict[str, dict[str, Interval]]
    """For each class that has objects, the headline figures: AP50-95, AP50 and AP75."""
    resamples: int
    seed: int
    warnings: list[str]

    def __getitem__(self, metric: str) -> Interval:
        return self.metrics[metric]


def find_intervals(
    scores: Scores,
    resampling: Resampling,
    progress: Progress | None = None,
    *,
    headlines_only: bool = False,
) -> Intervals:
    drawn = bootstrap(scores, resampling, progress, headlines_only=headlines_only)
    per_class: dict[str, dict[str, Interval]] = {}
    for figure, draws in drawn.per_class.items():
        for name, interval in intervals_of(draws).items():
            per_class.setdefault(name, {})[figure] = interval
    warnings = few_images(drawn) or _rare_classes(drawn)
    return Intervals(metric_intervals(drawn.metrics), per_class, *resampling, warnings)


def few_images(drawn: Bootstrap) -> list[str]:
    images = drawn.metrics.images[0]
    if images >= FEWEST_IMAGES:
        return []
    return [
        f"Intervals need about {FEWEST_IMAGES} images with objects, and these labels have "
        f"{images}. Take them as a rough guide."
    ]


def _rare_classes(drawn: Bootstrap) -> list[str]:
    rare = next(iter(drawn.per_class.values())).images < FEWEST_IMAGES_PER_CLASS
    if np.mean(rare) <= MOST_RARE_CLASSES:
        return []
    return [
        f"{rare.sum():,} of {len(rare):,} classes occur in fewer than {FEWEST_IMAGES_PER_CLASS} "
        "images. AP runs high on so few, so the intervals reach further down than up."
    ]
