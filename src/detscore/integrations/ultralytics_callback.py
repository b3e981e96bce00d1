"""Records an Ultralytics training run, with the mAP75 that its own log lacks."""

from pathlib import Path
from typing import Any

from detscore.api.history import History
from detscore.formats.disk.files import FilePath
from detscore.formats.logs.rows import Row
from detscore.formats.logs.ultralytics import total_losses
from detscore.tables.tasks import Task
from detscore.tables.training_log import LOSS

FIGURES = {"mAP50-95": "map", "mAP50": "map50", "mAP75": "map75", "precision": "mp", "recall": "mr"}


class HistoryCallback:
    """Made before `model.train`, it appends the validator's figures after every epoch.

    They go to `path`, or else to `history.jsonl` in the run's folder.
    """

    def __init__(self, model: Any, path: FilePath | None = None) -> None:
        self.path = path
        self.history: History | None = None
        """That of the latest run, once it has started."""
        self._validated = False
        model.add_callback("on_train_start", self._open)
        model.add_callback("on_val_end", self._notice)
        model.add_callback("on_fit_epoch_end", self._record)

    def _open(self, trainer: Any) -> None:
        self.history = History(self.path or Path(trainer.save_dir) / "history.jsonl")

    def _notice(self, validator: Any) -> None:
        # An epoch also "ends" without validation, and once more after the best weights are tested.
        self._validated = validator.training

    def _record(self, trainer: Any) -> None:
        if not (self._validated and self.history):
            return
        self._validated = False
        epoch = trainer.epoch + 1  # As results.csv numbers it.
        logged = Row("trainer", trainer.label_loss_items(trainer.tloss) | trainer.metrics)
        losses = {each.split: each.figures[LOSS] for each in total_losses(logged, epoch)}
        boxes: Task = "obb" if trainer.args.task == "obb" else "bbox"
        tasks: dict[str, Task] = {"box": boxes, "seg": "segm", "pose": "keypoints"}
        for part, task in tasks.items():
            if (metric := getattr(trainer.validator.metrics, part, None)) is not None:
                self.history.record(
                    epoch,
                    {ours: getattr(metric, theirs) for ours, theirs in FIGURES.items()},
                    train_loss=losses.get("train"),
                    val_loss=losses.get("val"),
                    task=task,
                    protocol="ultralytics",
                )
