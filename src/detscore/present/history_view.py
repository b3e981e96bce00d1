"""Training runs as tables, and as JSON."""

from collections.abc import Iterator, Sequence
from math import nan
from typing import Any

import numpy as np

from detscore.analysis.runs import Point, Run, Runs
from detscore.analysis.trends import score_gap, trends
from detscore.present.json_output import json_document
from detscore.present.layout import Grid, Paragraph, Part, share
from detscore.present.names import TASK_NAMES, USUAL_HEADLINES
from detscore.tables.errors import counted
from detscore.tables.training_log import LOSS

MOST_ROWS = 12
BAR_LENGTH = 20


def history_view(found: Runs, *, percent: bool = False, every_step: bool = False) -> list[Part]:
    """The best steps come last, where they stay on the screen."""
    parts: list[Part] = []
    for run in found.runs:
        rule = f", {run.protocol} rule" if run.protocol else ""
        count = counted(len(run.points), "evaluation")
        heading = f"{run.name}: {TASK_NAMES[run.task]} ({run.format}{rule}, {count} on {run.split})"
        parts += [Paragraph([heading], strong=True), _curve_grid(run, percent, every_step)]
        if messages := [trend.message for trend in trends(run)]:
            parts.append(Paragraph(messages))
    if found.runs:
        parts.append(_best_grid(found.runs, percent))
    return [*parts, Paragraph(found.unevaluated)] if found.unevaluated else parts


def figure_names(runs: Sequence[Run]) -> list[str]:
    """The headlines that were logged, and whatever else chooses a best step."""
    logged = {name for run in runs for point in run.points for name in point}
    wanted = dict.fromkeys([*USUAL_HEADLINES, *(run.metric for run in runs)])
    return [name for name in wanted if name in logged]


def _curve_grid(run: Run, percent: bool, every_step: bool) -> Grid:
    names, best = figure_names([run]), run.best
    spread = np.linspace(0, len(run.points) - 1, MOST_ROWS).round().tolist()
    beside = dict(_other_columns(run, percent))

    def row(point: Point) -> list[str]:
        filled = (
            round(BAR_LENGTH * np.nan_to_num(point.get(run.metric, 0) / best[run.metric]))
            if best
            else 0
        )
        return [
            str(point["step"]),
            *(share(point.get(name, nan), percent) for name in names),
            *(column.get(point["step"], "-") for column in beside.values()),
            ("#" * filled + " best" * (point is best)).ljust(BAR_LENGTH + len(" best")),
        ]

    shown = [at for n, at in enumerate(run.points) if every_step or n in spread or at is best]
    return Grid([run.unit.title(), *names, *beside, ""], list(map(row, shown)), text_columns=0)


def _other_columns(run: Run, percent: bool) -> Iterator[tuple[str, dict[float, str]]]:
    for split, points in run.other_splits.items():
        cells = {at["step"]: share(at.get(run.metric, nan), percent) for at in points}
        yield f"{split} {run.metric}", cells
    for split, points in run.losses.items():
        yield f"{split} loss", {at["step"]: f"{at[LOSS]:#.4g}" for at in points}


def _best_grid(runs: Sequence[Run], percent: bool) -> Grid:
    names = figure_names(runs)
    rows = [
        [
            run.name,
            TASK_NAMES[run.task],
            run.metric,
            f"{run.unit} {run.best['step']}" if run.best else "none",
            *(share((run.best or {}).get(name, nan), percent) for name in names),
        ]
        for run in runs
    ]
    return Grid(["Run", "Task", "By", "Best", *names], rows, text_columns=4)


def history_json(found: Runs) -> dict[str, Any]:
    runs = [
        {
            "name": run.name,
            "task": run.task,
            "format": run.format,
            "protocol": run.protocol or None,
            "unit": run.unit,
            "split": run.split,
            "by": run.metric,
            "best": run.best,
            "findings": [trend._asdict() for trend in trends(run)],
            "points": run.points,
            "other_splits": run.other_splits,
            "gap": score_gap(run),
            "losses": run.losses,
        }
        for run in found.runs
    ]
    warnings = [*found.unevaluated, *found.warnings]
    return json_document({"runs": runs, "warnings": warnings})
