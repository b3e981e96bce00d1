"""Models side by side, and their differences from the baseline."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from detscore.analysis.statistics.comparison import Difference, PairedScores
from detscore.present.layout import share
from detscore.present.names import headline_names
from detscore.present.plots import canvas
from detscore.present.plots.canvas import COLOURS, INK, MUTED, short
from detscore.present.plots.subjects import titled

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARKERS = "osD^v"
MOST_CLASSES = 24


def comparison(compared: PairedScores, ax: "Axes | None" = None) -> "Axes":
    """Each model's headline figures with their 95% intervals. Takes what `compare` returns."""
    metrics, count = headline_names(compared.models[compared.baseline]), len(compared.models)
    ax = _banded(ax, metrics, 0.15 + 0.22 * count)
    entries = []
    for place, (name, scores) in enumerate(compared.models.items()):
        rows, colour = _staggered(len(metrics), place, count), COLOURS[place % len(COLOURS)]
        values = [scores.metrics[metric] for metric in metrics]
        low, high = np.transpose([compared.intervals[name][metric] for metric in metrics])
        ax.hlines(rows, low, high, color=colour, linewidth=1.5)
        (dots,) = ax.plot(values, rows, MARKERS[place % len(MARKERS)], color=colour, markersize=5)
        for row, value, end in zip(rows, values, np.nan_to_num(high), strict=True):
            ax.text(end, row, f"  {share(value)}", fontsize=8.5, color=INK, va="center")
        entries.append((dots, short(name)))
    left, right = ax.get_xlim()
    ax.set_xlim(left, right + 0.1 * (right - left))
    canvas.add_legend(ax, entries)
    note = "Lines: 95% intervals. They can overlap though the difference is real."
    return canvas.finished(ax, _titled(compared, "the models side by side"), note)


def differences(compared: PairedScores, ax: "Axes | None" = None) -> "Axes":
    """Each model's lead over the baseline in every metric, with its 95% interval."""
    defined = [each for each in compared.differences if np.isfinite(each.difference)]
    ax = _forest(ax, compared, [(each.metric, each) for each in defined])
    note = "Lines: 95% intervals. Filled: more than noise."
    title = _titled(compared, f"lead over {short(compared.baseline)}")
    return canvas.finished(ax, title, note, "Difference")


def class_differences(compared: PairedScores, ax: "Axes | None" = None) -> "Axes":
    """Each model's lead by class. Of more than 24 classes, those that changed most surely."""
    surest = sorted(
        compared.per_class, key=lambda at: (at.uncorrected_p_value, -abs(at.difference))
    )
    names = list(dict.fromkeys(each.class_name for each in surest))
    shown = set(names[:MOST_CLASSES])
    ranked = sorted(compared.per_class, key=lambda each: -each.difference)
    ax = _forest(ax, compared, [(at.class_name, at) for at in ranked if at.class_name in shown])
    note = "Filled: more than noise, corrected for many tests."
    if len(shown) < len(names):
        note += f" The {len(shown)} surest of {len(names):,}."
    title = _titled(compared, f"lead over {short(compared.baseline)}, by class")
    return canvas.finished(ax, title, note, f"Difference in {compared.primary[1:]}")


def _titled(compared: PairedScores, title: str) -> str:
    return titled(compared.models[compared.baseline], title)


def _forest(
    ax: "Axes | None", compared: PairedScores, named: Sequence[tuple[str, Difference]]
) -> "Axes":
    names, count = list(dict.fromkeys(name for name, _ in named)), len(compared.challengers)
    ax = _banded(ax, list(map(short, names)), 0.1 + 0.13 * count)
    ax.axvline(0, color=MUTED, linewidth=1)
    entries = []
    # The baseline keeps the first colour and marker to itself, as in `comparison`.
    styles = zip(cycle(COLOURS[1:] + COLOURS[:1]), cycle(MARKERS[1:] + MARKERS[:1]))
    for (place, model), (colour, marker) in zip(
        enumerate(compared.challengers), styles, strict=False
    ):
        rows = dict(zip(names, _staggered(len(names), place, count), strict=True))
        own = [(rows[name], each) for name, each in named if each.model == model]
        at = [row for row, _ in own]
        low, high = np.reshape([each.interval for _, each in own], (-1, 2)).T
        ax.hlines(at, low, high, color=colour, linewidth=1.3)
        faces = [colour if each.significant else "white" for _, each in own]
        leads = [each.difference for _, each in own]
        ax.scatter(leads, at, 25, marker=marker, facecolors=faces, edgecolors=colour, zorder=3)
        entries.append((canvas.key_line(colour, marker=marker, markersize=5), short(model)))
    canvas.add_legend(ax, entries)
    return ax


def _banded(ax: "Axes | None", names: Sequence[str], row_height: float) -> "Axes":
    ax = canvas.prepared_rows(ax, names, row_height)
    for row in range(1, len(names), 2):
        ax.axhspan(row - 0.5, row + 0.5, color="#f5f5f5", linewidth=0, zorder=0)
    return ax


def _staggered(rows: int, place: int, count: int) -> list[float]:
    return [row + 0.75 * (place - (count - 1) / 2) / count for row in range(rows)]
