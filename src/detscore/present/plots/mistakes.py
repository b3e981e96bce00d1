"""The plots of a diagnosis: confusion, error gains and calibration."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.confusion import Cell, Confusion
from detscore.present.layout import share
from detscore.present.names import ERROR_NAMES
from detscore.present.plots import canvas
from detscore.present.plots.canvas import BLUE, FAINT, INK, MUTED, VERMILION, short
from detscore.present.plots.subjects import answers_of, titled
from detscore.scoring.scores import Scores
from detscore.tables.arrays import Longs
from detscore.tables.errors import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CLASSES = 24


def confusion_matrix(
    result: Scores | Answers, ax: "Axes | None" = None, *, most_classes: int = MOST_CLASSES
) -> "Axes":
    """Counts of true against predicted class, shaded by their share of the class.

    Beyond `most_classes`, the most confused ones are shown and the others pooled.
    """
    answers = answers_of(result)
    confusion = answers.confusion
    names, rest, counts = pooled_matrix(confusion, most_classes)
    labels = [short(name, 22) for name in names] + [f"({counted(rest, 'other')})"] * bool(rest)
    side = len(labels) + 1
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shares[-1] = counts[-1] / np.maximum(counts.sum(axis=0), 1)  # The background has no total.
    note = f"Scores of {confusion.conf:.3g} or more. Shaded by share of the class."
    if rest:
        shares[-2, -2] = 0
        note += " Where the others meet, their hits and confusions are pooled."

    inches = max(min(2.4 + 0.35 * side, 4.4), 0.33 * side)
    ax = canvas.prepared(ax, (max(inches + 2, 5.8), inches + 1.5))
    edges, is_right = np.arange(side + 1) - 0.5, np.eye(side, dtype=bool)
    for colours, hidden in (("Blues", ~is_right), ("Oranges", is_right)):
        # The root keeps a small share of mistakes from fading to white.
        shades = np.ma.masked_array(np.sqrt(shares), hidden | (shares == 0))
        ax.pcolormesh(edges, edges, shades, cmap=colours, vmin=0, vmax=1.15)
    for row, column in zip(*np.nonzero(counts), strict=True):
        count, colour = counts[row, column], "white" if shares[row, column] > 0.5 else INK
        text = f"{count / 1000:.0f}k" if count >= 10_000 else str(count)
        size = 7.5 if side > 10 else 10
        ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=size)
    ax.set_xticks(range(side), [*labels, "(missed)"])
    if side * max(map(len, [*labels, "(missed)"])) > 50:
        for label in ax.get_xticklabels():
            label.set(rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(side), [*labels, "(background)"])
    ax.grid(False)
    for draw in (ax.hlines, ax.vlines):
        draw(edges, edges[0], edges[-1], color=FAINT, linewidth=0.7)
    ax.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]])
    title = titled(answers.result, "confusion", confusion.iou)
    return canvas.finished(ax, title, note, "Predicted class", "True class")


def pooled_matrix(confusion: Confusion, most: int = MOST_CLASSES) -> tuple[list[str], int, Longs]:
    """The classes shown, how many others follow them as one, and the counts, background last."""
    ranked = _most_confused(confusion.cells)
    chosen = set(ranked[:most])
    names = [name for name in confusion.classes if name in chosen]
    rest = len(ranked) - len(names)
    side = len(names) + bool(rest) + 1
    places: dict[str | None, int] = {name: at for at, name in enumerate(names)} | {None: side - 1}
    counts = np.zeros((side, side), np.int64)
    for true, predicted, count in confusion.cells:
        counts[places.get(true, len(names)), places.get(predicted, len(names))] += count
    return names, rest, counts


def _most_confused(cells: list[Cell]) -> list[str]:
    """Both classes of each confused pair, largest pair first; then the rest by their mistakes."""
    mistakes: Counter[str | None] = Counter()
    for true, predicted, count in cells:
        mistakes.update(dict.fromkeys((true, predicted), count * (true != predicted)))
    pairs = (cell[:2] for cell in cells if None not in cell and cell.true != cell.predicted)
    ranked = [name for pair in pairs for name in pair] + [
        name for name, _ in mistakes.most_common()
    ]
    return [name for name in dict.fromkeys(ranked) if name is not None]


def error_gains(result: Scores | Answers, ax: "Axes | None" = None) -> "Axes":
    """The AP that fixing each type of error would gain, alone."""
    answers = answers_of(result)
    errors = answers.errors
    ranked = sorted(errors.items(), key=lambda each: -each[1].gain)
    ax = canvas.prepared_rows(ax, [f"{ERROR_NAMES[name]} ({name})" for name, _ in ranked], 0.35)
    gains = np.nan_to_num([error.gain for _, error in ranked])
    bars = ax.barh(range(len(ranked)), gains, height=0.65, color=VERMILION)
    labels = [f"+{share(gain)}  ({counted(count, 'error')})" for _, (count, gain) in ranked]
    ax.bar_label(bars, labels, padding=4, fontsize=8.5, color=INK)
    ax.set(xlim=(0, 1.5 * max(gains.max(), 0.01)))
    note = "Each type is fixed alone, so the gains do not add up."
    return canvas.finished(
        ax,
        titled(answers.result, "what fixing each error would gain"),
        note,
        f"Gain in {errors.metric}",
    )


def calibration(result: Scores | Answers, ax: "Axes | None" = None) -> "Axes":
    """The share of predictions that are right, against their score."""
    answers = answers_of(result)
    found = answers.calibration
    ax = canvas.prepared(ax)
    shares = found.counts / max(found.counts.sum(), 1)
    bars = ax.bar(found.edges[:-1], shares, np.diff(found.edges), align="edge", color="#d9d9d9")
    for bar in bars:
        bar.set_edgecolor("white")
    (line,) = ax.plot(found.mean_score, found.precision, "o-", color=BLUE, lw=2, clip_on=False)
    entries: list[tuple[object, str]] = [
        (line, "Share that is right"),
        (bars, "Share of predictions"),
    ]
    note = "Scores go beyond 0 to 1, so they are no probabilities."
    if not found.counts.any():
        note = "There are no predictions."
    elif np.isfinite(found.ece):
        (ideal,) = ax.plot([0, 1], [0, 1], color=MUTED, linewidth=1, linestyle="--")
        entries.append((ideal, "Perfect calibration"))
        note = f"Expected calibration error {found.ece:.3f}. Below the dashes, scores are too high."
    canvas.add_legend(ax, entries)
    ax.set(xlim=found.edges[[0, -1]], ylim=(-0.02, 1.02))
    iou = answers.result.operating_point.iou
    return canvas.finished(ax, titled(answers.result, "calibration", iou), note, "Score")
