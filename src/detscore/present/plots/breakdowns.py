"""AP by IoU threshold, by class and by size."""

from typing import TYPE_CHECKING

import numpy as np

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.statistics.bootstrap import Resampling
from detscore.analysis.statistics.intervals import Intervals, find_intervals
from detscore.present.layout import share
from detscore.present.names import overlap_name
from detscore.present.plots import canvas
from detscore.present.plots.canvas import BLUE, INK, MUTED, ORANGE, SKY, VERMILION, short
from detscore.present.plots.subjects import answers_of, scores_of, titled
from detscore.scoring.scores import Scores
from detscore.tables.errors import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LABELLED_POINTS = 12


def ap_by_iou(result: Scores | Answers, ax: "Axes | None" = None) -> "Axes":
    """Mean AP at each threshold. A result with a single one is scored at COCO's ten as well."""
    answers = answers_of(result)
    scores, points = answers.result, answers.ap_by_iou
    few = len(points) <= MOST_LABELLED_POINTS
    ax = canvas.prepared(ax)
    ax.plot(list(points), list(points.values()), color=BLUE, marker="o" * few, linewidth=2)
    if few:
        ax.set_xticks(list(points))
        for iou, ap in points.items():
            # Up and to the right, where a falling line never is.
            ax.annotate(share(ap), (iou, ap), (0, 5), textcoords="offset points", size=8.5, c=INK)
        ax.margins(x=0.08)
    ax.set(ylim=(0, 1.08))
    name, headline = overlap_name(scores), share(scores.metrics[scores.primary])
    note = f"{scores.primary} is {headline}"
    return canvas.finished(
        ax, titled(scores, f"AP against {name}"), note, f"{name} threshold", "Mean AP"
    )


def ap_by_class(
    result: Scores | Answers, ax: "Axes | None" = None, *, intervals: Intervals | bool = True
) -> "Axes":
    """Each class's headline AP, best first, with its 95% interval.

    `intervals` takes what `detscore.intervals` returned, or False to leave them out.
    """
    scores = scores_of(result)
    metric = scores.primary.removeprefix("m")
    aps = {name: each.metrics[metric] for name, each in scores.per_class.items() if each.objects}
    names = sorted(aps, key=lambda name: -aps[name])
    ax = canvas.prepared_rows(
        ax, [f"{short(name)} ({scores.per_class[name].objects:,})" for name in names]
    )
    rows, values = np.arange(len(names)), [aps[name] for name in names]
    few = len(names) <= canvas.MOST_NAMED_ROWS
    if few:
        ax.barh(rows, values, height=0.7, color=SKY)
        for row, value in enumerate(values):
            ax.text(1.02, row, share(value), fontsize=8.5, color=INK, va="center")
    else:
        ax.plot(values, rows, color=BLUE, linewidth=2, zorder=3)
    note = f"Dashed: {scores.primary} {share(scores.metrics[scores.primary])}."
    if intervals and names:
        if intervals is True:
            intervals = find_intervals(scores, Resampling(), headlines_only=True)
        low, high = np.transpose([intervals.per_class[name][metric] for name in names])
        ax.hlines(rows, low, high, color=INK if few else SKY, linewidth=1 if few else 0.3)
        note += " Lines: 95% intervals."
    ax.axvline(scores.metrics[scores.primary], color=VERMILION, linewidth=1.2, linestyle="--")
    ax.set(xlim=(0, 1))
    y = "Class (objects)" if few else f"Rank among {len(names):,} classes, some named (objects)"
    return canvas.finished(
        ax, titled(scores, f"{metric} by class"), note, metric, y if len(names) > 4 else ""
    )


def ap_by_size(result: Scores | Answers, ax: "Axes | None" = None) -> "Axes":
    """Mean AP and mean recall for each of the protocol's size ranges."""
    scores = scores_of(result)
    sizes = [size.name for size in scores.protocol.size_ranges if not scores.truth.normalised]
    objects = scores.outcomes.totals.sum(axis=0)[1:].tolist()
    labels = [
        f"{short(size)}\n{counted(n, 'object')}" for size, n in zip(sizes, objects, strict=False)
    ]
    ax = canvas.prepared_rows(ax, labels, row_height=0.6)
    entries = []
    for name, shift, colour in ((scores.primary, -0.19, BLUE), ("mAR", 0.19, ORANGE)):
        values = [scores.metrics[f"{name}_{size}"] for size in sizes]
        bars = ax.barh(np.arange(len(sizes)) + shift, np.nan_to_num(values), 0.36, color=colour)
        ax.bar_label(bars, list(map(share, values)), padding=3, fontsize=8.5, color=MUTED)
        entries.append((bars, name))
    if sizes:
        canvas.add_legend(ax, entries)
    else:
        canvas.say(ax, "No sizes were scored")
    ax.set(xlim=(0, 1.1), xticks=np.linspace(0, 1, 6))
    return canvas.finished(ax, titled(scores, "AP and recall by object size"))
