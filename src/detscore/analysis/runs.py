"""From training logs to runs: a curve for each log and task, and its best step."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf, nan
from typing import NamedTuple, TypeAlias

from detscore.tables.errors import InputError, counted, listed, quoted
from detscore.tables.tasks import SHAPE_OF_TASK, Task
from detscore.tables.training_log import LOSS, Entry, TrainingLog

Point: TypeAlias = Mapping[str, float]
"""`step`, and the figures there."""
Series: TypeAlias = dict[tuple[str, str], list[Entry]]


@dataclass(frozen=True)
class Run:
    name: str
    task: Task
    format: str
    protocol: str
    unit: str
    metric: str
    """What the best step is chosen by."""
    split: str
    points: list[Point] = field(repr=False)
    other_splits: dict[str, list[Point]] = field(repr=False)
    losses: dict[str, list[Point]] = field(repr=False)
    """By split. They are the whole model's, and so the same for all its tasks."""

    @property
    def best(self) -> Point | None:
        """The earliest on a tie, and None if the metric never rises above 0."""
        scored = [point for point in self.points if point.get(self.metric, nan) > 0]
        return max(scored, key=lambda point: point[self.metric], default=None)

    @property
    def is_held_out(self) -> bool:
        """False if the training images are all that was evaluated."""
        return not _is_train(self.split)

    @property
    def training(self) -> list[Point]:
        """The figures on the training images, where they were logged."""
        return next((each for split, each in self.other_splits.items() if _is_train(split)), [])


class Runs(NamedTuple):
    runs: list[Run]
    unevaluated: list[str]
    """A sentence for each log that holds no evaluation."""
    warnings: list[str]


def find_runs(logs: Mapping[str, TrainingLog], by: str | None = None) -> Runs:
    found = Runs([], [], [])
    for name, log in logs.items():
        series, replaced = _standing(log.entries)
        tasks = [task for task in SHAPE_OF_TASK if any(key[0] == task for key in series)]
        runs = [_run(name, log, task, series, by) for task in tasks]
        found.runs.extend(runs)
        found.warnings.extend([*log.notes, *_restart_notes(name, log.unit, runs, replaced)])
        if not runs:
            reached = [f", though it reaches {log.unit} {each.step}" for each in log.entries[-1:]]
            found.unevaluated.append(f"{name} holds no evaluation{''.join(reached)}.")
    scored = (entry for log in logs.values() for entry in log.entries)
    if len(rules := list(dict.fromkeys(each.protocol for each in scored if each.protocol))) > 1:
        found.warnings.append(
            f"These figures follow different rules ({listed(rules)}), which can differ by several "
            "points on the same predictions. To compare models, use `detscore compare`."
        )
    return found


def _standing(entries: list[Entry]) -> tuple[Series, list[Entry]]:
    """The entries by task and split, and those that a restart replaced.

    A run that goes back to a step overwrites the checkpoints from there on, so its entries replace
    all from that step on. One that ends before its first evaluation replaces no evaluation.
    """
    series: Series = defaultdict(list)
    replaced: list[Entry] = []
    void_from: dict[tuple[str, str], float] = {}
    for entry in entries:
        key = entry.task, entry.split
        kept = series[key]
        # By text, since NaN equals nothing.
        if kept and kept[-1].step == entry.step and repr(kept[-1]) == repr(entry):
            continue
        if kept and entry.task == LOSS and entry.step < kept[-1].step:
            void_from = {each: min(void_from.get(each, inf), entry.step) for each in series}
        cut = min(void_from.pop(key, inf), entry.step)
        while kept and kept[-1].step >= cut:
            replaced.append(kept.pop())
        kept.append(entry)
    return series, replaced


def _run(name: str, log: TrainingLog, task: Task, series: Series, by: str | None) -> Run:
    def points(of_task: str) -> dict[str, list[Point]]:
        return {
            split: [{"step": entry.step, **entry.figures} for entry in entries]
            for (each, split), entries in series.items()
            if each == of_task
        }

    splits = points(task)
    split = min(splits, key=lambda each: (_is_train(each), "val" not in each.lower()))
    entries = series[task, split]
    names = list(dict.fromkeys(figure for entry in entries for figure in entry.figures))
    metric = _metric(name, names, by)
    own = splits.pop(split)
    protocol = entries[-1].protocol
    return Run(name, task, log.format, protocol, log.unit, metric, split, own, splits, points(LOSS))


def _is_train(split: str) -> bool:
    return "train" in split.lower()


def _metric(run: str, names: list[str], by: str | None) -> str:
    if by is None:
        return min(names, key=lambda name: (name != "mAP50-95", not name.startswith("mAP")))
    for name in names:
        if name.casefold() == str(by).strip().casefold():
            return name
    raise InputError(f"--by: {run} has no figure {quoted(by)}. Choose from {', '.join(names)}.")


def _restart_notes(name: str, unit: str, runs: list[Run], replaced: list[Entry]) -> list[str]:
    if not replaced:
        return []
    first = min(entry.step for entry in replaced)
    lost = [entry for entry in replaced if entry.task != LOSS]
    note = f"{name}: training was restarted, and went back to {unit} {first}."
    if lost:
        count = counted(len({entry.step for entry in lost}), "earlier evaluation")
        note += f" The later run is shown, in place of {count}."
    for run in runs:
        bar = run.best[run.metric] if run.best else 0
        own = (entry for entry in lost if (entry.task, entry.split) == (run.task, run.split))
        better = [
            (at, entry.step) for entry in own if (at := entry.figures.get(run.metric, 0)) > bar
        ]
        if better:
            value, step = max(better, key=lambda each: (each[0], -each[1]))
            note += f" The earlier one did better: {run.task} {run.metric} {value:.3f} at {step}."
    return [note]
