"""Precision and recall: against each other, and against the score."""

from collections.abc import Iterable
from math import ceil, nan
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from detscore.analysis.diagnosis.answers import Answers
from detscore.present.layout import share
from detscore.present.plots import canvas
from detscore.present.plots.canvas import BLUE, COLOURS, FAINT, GREEN, INK, MUTED, VERMILION, short
from detscore.present.plots.subjects import answers_of, scores_of, titled
from detscore.protocols.thresholds import find_threshold
from detscore.scoring.scores import Scores
from detscore.tables.arrays import Floats
from detscore.tables.errors import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RECALLS = np.linspace(0, 1, 501)
MOST_POINTS = 1000
MOST_GREY_CURVES = 100
MOST_PANELS, PANELS_ACROSS = 30, 5
PANEL_GRID = [0, 1, 1, nan, 0, 1, nan, 0.5, 0.5], [1, 1, 0, nan, 0.5, 0.5, nan, 0, 1]


class ClassCurve(NamedTuple):
    name: str
    ap: float
    recall: Floats
    precision: Floats
    """At each hit."""

    @property
    def envelope(self) -> Floats:
        """At `RECALLS`: the best precision at that recall or beyond."""
        best = np.maximum.accumulate(np.append(self.precision, 0)[::-1])[::-1]
        return np.asarray(best[np.searchsorted(self.recall, RECALLS)])

    @property
    def sawtooth(self) -> tuple[Floats, Floats]:
        """With the dip that false positives make between one hit and the next."""
        hits = np.arange(1, len(self.recall))
        dips = np.append(hits / ((hits + 1) / self.precision[1:] - 1), self.precision[-1:])
        kept = _thinned(len(self.recall))
        return self.recall[kept].repeat(2), np.column_stack([self.precision, dips])[kept].ravel()

    def draw(self, ax: "Axes", colour: str, **style: Any) -> None:
        ax.plot(*self.sawtooth, color=colour, linewidth=0.8, alpha=0.45, **style)
        ax.plot(RECALLS, self.envelope, color=colour, linewidth=1.6, **style)


def precision_recall(
    result: Scores | Answers,
    ax: "Axes | None" = None,
    *,
    classes: Iterable[str] | None = None,
    iou: float | None = None,
) -> "Axes":
    """Each class's raw curve and its envelope, and the mean of the envelopes.

    The six classes with most objects are coloured and the others grey, unless `classes` names some.
    """
    scores = scores_of(result)
    iou, ranked = _ranked_curves(scores, iou)
    coloured = _chosen(scores, ranked, iou, classes, len(COLOURS))
    ax = canvas.prepared(ax, (8.6, 4.8))
    names = {curve.name for curve in coloured}
    others = [curve for curve in ranked if curve.name not in names and classes is None]
    for at in _thinned(len(others), MOST_GREY_CURVES):
        ax.plot(RECALLS, others[at].envelope, color="#cfcfcf", linewidth=0.7)
    entries = []
    if len(ranked) > 1:
        mean = np.mean([curve.envelope for curve in ranked], axis=0)
        (line,) = ax.plot(RECALLS, mean, color=INK, linewidth=2.4, zorder=3)
        entries.append(
            (line, f"{share(float(np.mean([each.ap for each in ranked])))}  all classes")
        )
    for place, curve in enumerate(coloured):
        curve.draw(ax, COLOURS[place % len(COLOURS)])
        entries.append((ax.lines[-1], f"{share(curve.ap)}  {short(curve.name)}"))
    if others:
        some = f"{MOST_GREY_CURVES} of " * (len(others) > MOST_GREY_CURVES)
        entries.append((ax.lines[0], some + counted(len(others), "smaller class")))
    if entries:
        canvas.add_legend(ax, entries)
    else:
        canvas.say(ax, "There are no objects")
    ax.set(xlim=(0, 1.005), ylim=(-0.01, 1.02))
    note = "Thick: the envelope. Thin: the raw curve. The key gives AP."
    title = titled(scores, "precision and recall", iou)
    return canvas.finished(ax, title, note, "Recall", "Precision")


def precision_recall_by_class(
    result: Scores | Answers,
    ax: "Axes | None" = None,
    *,
    classes: Iterable[str] | None = None,
    iou: float | None = None,
) -> "Axes":
    """A small panel for each class, best first: those of `classes`, or the 30 with most objects."""
    from matplotlib.transforms import Affine2D

    scores = scores_of(result)
    iou, ranked = _ranked_curves(scores, iou)
    shown = _chosen(scores, ranked, iou, classes, MOST_PANELS)
    note = "Precision (up) against recall (across), both from 0 to 1"
    if classes is None and len(shown) < len(ranked):
        note += f". Of {len(ranked):,} classes, the {len(shown)} with most objects"
    across = max(2, min(PANELS_ACROSS, ceil((1.5 * len(shown)) ** 0.5)))
    down = max(1, ceil(len(shown) / across))
    ax = canvas.prepared(ax, (min(3.5 * across, 9), 0.9 + down * min(7 / across, 2.8)))
    ax.set_axis_off()
    ax.set(xlim=(-0.01, across), ylim=(down, 0))
    width, height = 0.92, 0.95 - 0.045 * across
    for place, curve in enumerate(shown):
        row, column = divmod(place, across)
        # A panel is a part of the one axes, since axes of its own take five times as long.
        panel = Affine2D().scale(width, -height).translate(column, row + 0.97) + ax.transData
        _draw_panel(ax, curve, short(curve.name, min(105 // across, 36)), transform=panel)
    return canvas.finished(ax, titled(scores, "precision and recall by class", iou), note)


def _draw_panel(ax: "Axes", curve: ClassCurve, title: str, **place: Any) -> None:
    ax.plot(*PANEL_GRID, color=FAINT, linewidth=0.7, zorder=0, **place)
    ax.fill([0, *RECALLS, 1], [0, *curve.envelope, 0], color=BLUE, alpha=0.1, lw=0, **place)
    curve.draw(ax, BLUE, **place)
    ax.plot([0, 0, 1], [1, 0, 0], color=MUTED, linewidth=0.8, **place)
    ax.text(0, 1.03, title, va="bottom", fontsize=9, color=INK, **place)
    box = {"facecolor": "white", "edgecolor": FAINT, "pad": 2}
    ax.text(0.05, 0.07, f"AP {share(curve.ap)}", fontsize=8, color=INK, bbox=box, **place)


def score_curves(result: Scores | Answers, ax: "Axes | None" = None) -> "Axes":
    """Precision, recall and F1 of all classes together, against the score threshold."""
    answers = answers_of(result)
    ledger, point = answers.ledger, answers.result.operating_point
    hits, false = np.sort(ledger.hit_scores), np.sort(ledger.predictions.score[ledger.false])
    score = np.unique(np.concatenate([each[_thinned(len(each))] for each in (hits, false)]))
    tp, fp = (len(each) - np.searchsorted(each, score) for each in (hits, false))
    objects = answers.result.objects.sum() or np.nan
    rates = {
        "Precision": tp / (tp + fp),
        "Recall": tp / objects,
        "F1": 2 * tp / (tp + fp + objects),
    }
    ax = canvas.prepared(ax)
    entries = []
    for (name, values), colour in zip(rates.items(), (BLUE, VERMILION, GREEN), strict=True):
        # A point holds for every threshold down to the next lower score.
        (line,) = ax.step(score, values, where="pre", color=colour, marker="o" * (len(score) == 1))
        entries.append((line, f"{name} {share(getattr(point, name.lower()))}"))
    if len(score):
        chosen = "Best F1" if answers.result.conf is None else "Chosen"
        line = ax.axvline(point.conf, color=MUTED, linewidth=1, linestyle="--")
        canvas.add_legend(ax, [(line, f"{chosen}: score {point.conf:.3g}"), *entries])
    else:
        canvas.say(ax, "There are no predictions")
    ax.set(xlim=(score.min(initial=0), 1.01 * score.max(initial=1)), ylim=(0, 1.02))
    note = "All classes together" + ". The key gives the classes' means" * bool(point.rates)
    title = titled(answers.result, "precision, recall and F1", point.iou)
    return canvas.finished(ax, title, note, "Score threshold")


def _ranked_curves(scores: Scores, iou: float | None) -> tuple[float, list[ClassCurve]]:
    """Of the classes that have objects, best first."""
    iou = scores.operating_point.iou if iou is None else iou
    curves = [_curve(scores, name, iou) for name, each in scores.per_class.items() if each.objects]
    return iou, sorted(curves, key=lambda curve: -curve.ap)


def _curve(scores: Scores, name: str, iou: float) -> ClassCurve:
    raw = scores.raw_curve(name, iou)
    lane = find_threshold(scores.protocol.iou_thresholds, iou)
    ap = scores.figures.ap[scores.truth.classes.names.index(name), 0, lane]
    return ClassCurve(name, float(ap), raw.recall, raw.precision)


def _chosen(
    scores: Scores, ranked: list[ClassCurve], iou: float, classes: Iterable[str] | None, most: int
) -> list[ClassCurve]:
    if classes is not None:
        names = [classes] if isinstance(classes, str) else classes
        return [_curve(scores, name, iou) for name in names]
    largest = sorted(ranked, key=lambda curve: -scores.per_class[curve.name].objects)
    return sorted(largest[:most], key=lambda curve: -curve.ap)


def _thinned(count: int, most: int = MOST_POINTS) -> list[int]:
    return [round(at) for at in np.linspace(0, count - 1, min(count, most))]
