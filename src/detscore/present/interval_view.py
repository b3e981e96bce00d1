"""Intervals as a table and as JSON."""

from math import isnan
from typing import Any

from detscore.analysis.statistics.intervals import Intervals
from detscore.analysis.statistics.uncertainty import Interval
from detscore.present.json_output import strict
from detscore.present.layout import Grid, Paragraph, Part, share
from detscore.present.names import TASK_NAMES, headline_names
from detscore.scoring.scores import Scores


def with_interval(value: float, interval: Interval, percent: bool) -> str:
    low, high = (share(end, percent) for end in interval)
    return "-" if isnan(value) else f"{share(value, percent)} [{low}, {high}]"


def interval_view(scores: Scores, intervals: Intervals, *, percent: bool = False) -> list[Part]:
    names = headline_names(scores)
    rows = [
        [
            label,
            *(
                with_interval(scores.per_class[label].metrics[name[1:]], own[name[1:]], percent)
                for name in names
            ),
        ]
        for label, own in intervals.per_class.items()
    ]
    means = (with_interval(scores.metrics[name], intervals[name], percent) for name in names)
    title = (
        f"{TASK_NAMES[scores.task]}: 95% intervals, from {intervals.resamples:,} resamples of the "
        f"images (seed {intervals.seed})"
    )
    grid = Grid(["Class", *names], rows if len(rows) > 1 else [], [["all", *means]])
    return [Paragraph([title], strong=True), grid]


def intervals_json(intervals: Intervals) -> dict[str, Any]:
    """The keys that intervals add to a result's document."""
    return {
        "intervals": strict(intervals.metrics),
        "per_class_intervals": strict(intervals.per_class),
        "bootstrap": {"resamples": intervals.resamples, "seed": intervals.seed},
    }
