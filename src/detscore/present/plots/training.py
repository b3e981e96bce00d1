"""Training curves."""

from collections.abc import Sequence
from itertools import cycle
from math import nan
from typing import TYPE_CHECKING, Any, Protocol

from detscore.analysis.runs import Point, Run
from detscore.present.history_view import figure_names
from detscore.present.layout import share
from detscore.present.names import TASK_NAMES
from detscore.present.plots import canvas
from detscore.present.plots.canvas import BLUE, COLOURS, MUTED, ORANGE, SKY, short
from detscore.tables.errors import InputError, quoted
from detscore.tables.tasks import Task
from detscore.tables.training_log import LOSS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_MARKED_POINTS = 30


class HasRuns(Protocol):
    @property
    def runs(self) -> list[Run]: ...


def history(
    logs: HasRuns | Sequence[HasRuns], ax: "Axes | None" = None, *, task: Task | None = None
) -> "Axes":
    """The curves of a `History`, or several laid over each other, for `task` or else the first."""
    runs = _runs(logs)
    shown: Task = task or next((run.task for run in runs), "bbox")
    runs = [run for run in runs if run.task == shown]
    ax = canvas.prepared(ax, (8, 4.4))
    entries: list[tuple[object, str]] = []
    for run, colour in zip(runs, cycle(COLOURS)):
        best = run.best or {}
        if len(runs) == 1:
            others = [name for name in figure_names(runs) if name != run.metric]
            for name, shade in zip(others, cycle((ORANGE, SKY, MUTED))):
                entries.append((_draw(ax, runs, run, run.points, name, color=shade), name))
        line = _draw(ax, runs, run, run.points, run.metric, color=colour, linewidth=2)
        label = run.metric if len(runs) == 1 else short(run.name)
        if best:
            _draw(
                ax, runs, run, [best], run.metric, color=colour, marker="*", markersize=15, mec="w"
            )
            label += f"\nbest {share(best[run.metric])} at {run.unit} {best['step']}"
        entries.append((line, label))
        _draw(ax, runs, run, run.training, run.metric, color=colour, linestyle="--")
    if any(run.training for run in runs):
        entries.append(
            (canvas.key_line(BLUE if len(runs) == 1 else MUTED, ls="--"), "on training images")
        )
    ax.set_ylim(-0.01, min(max(ax.get_ylim()[1], 0.05), 1.03))
    metrics = " and ".join(dict.fromkeys(run.metric for run in runs)) if len(runs) > 1 else ""
    return _finished(ax, runs, entries, f"{TASK_NAMES[shown]} during training", metrics)


def losses(logs: HasRuns | Sequence[HasRuns], ax: "Axes | None" = None) -> "Axes":
    """The training and validation losses of a `History`, or of several."""
    runs = list({run.name: run for run in _runs(logs) if run.losses}.values())
    ax = canvas.prepared(ax, (8, 4.4))
    entries: list[tuple[object, str]] = []
    for run, colour in zip(runs, cycle(COLOURS)):
        for split, points in run.losses.items():
            style = "--" if split == "train" else "-"
            line = _draw(ax, runs, run, points, LOSS, color=colour, linestyle=style)
            entries.append((line, split if len(runs) == 1 else f"{short(run.name)}: {split}"))
    return _finished(ax, runs, entries, "Loss during training", "Total loss")


def _runs(logs: HasRuns | Sequence[HasRuns]) -> list[Run]:
    # `Runs` is itself a tuple.
    given: Any = logs if isinstance(logs, list | tuple) and not hasattr(logs, "runs") else [logs]
    if not all(hasattr(log, "runs") for log in given):
        raise InputError(f"Expected a History or a list of them, not {quoted(logs)}.")
    return [run for log in given for run in log.runs]


def _units_differ(runs: list[Run]) -> bool:
    return len({run.unit for run in runs}) > 1


def _draw(
    ax: "Axes", runs: list[Run], run: Run, points: Sequence[Point], name: str, **style: Any
) -> object:
    scale = 100 / max(run.points[-1]["step"], 1) if _units_differ(runs) else 1
    marker = "o" * (len(points) <= MOST_MARKED_POINTS)
    style = {"marker": marker, "markersize": 3.5, "linewidth": 1.3, **style}
    return ax.plot(
        [point["step"] * scale for point in points],
        [point.get(name, nan) for point in points],
        **style,
    )[0]


def _finished(
    ax: "Axes", runs: list[Run], entries: list[tuple[object, str]], title: str, y: str
) -> "Axes":
    if not runs:
        canvas.say(ax, "Nothing was logged")
        return canvas.finished(ax, title)
    canvas.add_legend(ax, entries)
    ax.locator_params(axis="x", integer=True)
    x = "Percent of the run" if _units_differ(runs) else runs[0].unit.title()
    return canvas.finished(ax, title, short(runs[0].name, 70) if len(runs) == 1 else "", x, y)
