"""`History`: a training run's figures, epoch by epoch."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from detscore.analysis.runs import Point, Run, Runs, find_runs
from detscore.formats.disk.files import FilePath
from detscore.formats.logs import own
from detscore.formats.logs.reading import log_file, read_log
from detscore.present.history_view import history_json, history_view
from detscore.present.notebook import as_html
from detscore.present.terminal import as_text
from detscore.scoring.scores import Scores
from detscore.tables.errors import InputError, quoted
from detscore.tables.tasks import Task
from detscore.tables.training_log import LOSS


class History:
    """Keeps a training loop's figures in a file, and goes on where an existing file ends.

    It also opens the logs of Ultralytics, MMDetection, MMPose and Detectron2, to read them.
    `best`, `is_best` and `should_stop` follow the figure `by` (mAP50-95, where there is one) on the
    validation split, for `task` or else for the task that was recorded last.

    >>> import tempfile
    >>> history = History(tempfile.mkdtemp() + "/history.jsonl")
    >>> for epoch, value in enumerate([0.3, 0.5, 0.4, 0.5]):
    ...     history.record(epoch, {"mAP50-95": value})
    >>> history.best, history.is_best, history.should_stop(patience=2)
    ({'step': 1, 'mAP50-95': 0.5}, False, True)
    """

    def __init__(self, path: FilePath, *, by: str | None = None, task: Task | None = None) -> None:
        self.path = log_file(path).absolute()
        self.by, self.task = by, task
        self._log = read_log(self.path) if self.path.exists() else own.read_own([])

    def record(
        self,
        epoch: int,
        result: Scores | Mapping[str, float],
        split: str = "val",
        *,
        train_loss: float | None = None,
        val_loss: float | None = None,
        task: Task = "bbox",
        protocol: str = "",
    ) -> None:
        """Appends a result. Going back to an earlier epoch replaces all from that epoch on.

        In place of a result it takes figures by name, which `task` and `protocol` then describe.
        """
        values: dict[str, Any] = {"metrics": result, "task": task, "protocol": protocol}
        if isinstance(result, Scores):
            values = {
                "metrics": result.metrics,
                "task": result.task,
                "protocol": result.protocol.name,
                "signature": result.signature,
            }
        losses = {"train_loss": train_loss, "val_loss": val_loss}
        self._log.entries += own.append(
            self.path, values | losses | {"epoch": epoch, "split": split}
        )

    @property
    def runs(self) -> list[Run]:
        """One for each task, boxes first."""
        return self._found.runs

    @property
    def warnings(self) -> list[str]:
        return self._found.warnings

    @property
    def best(self) -> Point | None:
        """The best `step` and its figures: the earliest on a tie, and None while all are 0."""
        return run.best if (run := self._watched) else None

    @property
    def is_best(self) -> bool:
        """Whether the epoch recorded last, on any split, is the best, and so the one to keep."""
        steps = (entry.step for entry in reversed(self._log.entries) if entry.task != LOSS)
        return (best := self.best) is not None and best["step"] == next(steps)

    def should_stop(self, patience: int) -> bool:
        """Whether `patience` evaluations have followed the best. False while there is no best."""
        if not (isinstance(patience, Integral) and patience >= 0):
            raise InputError(
                f"patience must be a whole number of 0 or more, not {quoted(patience)}."
            )
        if not ((run := self._watched) and (best := run.best)):
            return False
        return bool(sum(point["step"] > best["step"] for point in run.points) >= max(patience, 1))

    def to_json(self) -> dict[str, Any]:
        """What `detscore history --json` prints, as plain values with None for undefined."""
        return history_json(self._found)

    def __repr__(self) -> str:
        return f"<History in {self.path}>"

    def __str__(self) -> str:
        return as_text(history_view(self._found))

    def _repr_html_(self) -> str:
        return as_html(history_view(self._found))

    @property
    def _found(self) -> Runs:
        return find_runs({f"{self.path.parent.name}/{self.path.name}": self._log}, self.by)

    @property
    def _watched(self) -> Run | None:
        runs: dict[str, Run] = {run.task: run for run in self.runs if run.is_held_out}
        if self.task:
            return runs.get(self.task)
        return next((runs[at.task] for at in reversed(self._log.entries) if at.task in runs), None)
