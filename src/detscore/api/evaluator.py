"""Scoring batch by batch, for training loops."""

import os
from collections.abc import Iterable, Mapping
from copy import copy
from typing import TYPE_CHECKING, Any, cast

from detscore.api.evaluation import read_inputs, score_tables, warned
from detscore.api.options import Options, check_options, protocol_of
from detscore.api.result import Result
from detscore.distributed.ranks import from_all_ranks
from detscore.formats.memory.batch_tables import batch_tables, declared_classes
from detscore.formats.memory.batches import Batch, empty_batch, read_batch
from detscore.formats.memory.boxes import BoxFormat, as_xywh
from detscore.protocols.protocol import Protocol
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError, quoted
from detscore.tables.tasks import SHAPE_OF_TASK, Task
from detscore.workers import Workers

if TYPE_CHECKING:
    from typing_extensions import Unpack

STATE_VERSION = 1
PROTOCOL_OPTIONS = ("protocol", "iou", "max_dets", "difficult", "sigmas", "size_ranges")


class Evaluator:
    """Takes targets and outputs batch by batch, and gives the `Result` that `evaluate` would.

    The options are those of `evaluate`, but `task` is "bbox" unless given. `names` names the
    classes: a list counted from 0, a mapping from ids, or COCO's `categories`.

    >>> evaluator = Evaluator(names=["cat"])
    >>> evaluator.update(
    ...     [{"image_id": 7, "boxes": [[0, 0, 10, 10]], "labels": [0]}],
    ...     [{"boxes": [[0, 0, 10, 8]], "labels": [0], "scores": [0.9]}],
    ... )
    >>> round(evaluator.compute().per_class["cat"].ap50_95, 3)
    0.7
    """

    def __init__(  # type: ignore[misc]
        self,
        task: Task = "bbox",
        *,
        box_format: BoxFormat = "xyxy",
        **options: "Unpack[Options]",
    ) -> None:
        plain = {name: _plain(value) for name, value in options.items()}
        names = plain.pop("names", None)
        self.task: Task = task or "bbox"
        self.options = cast("Options", {**plain, "task": self.task})
        check_options(self.options)
        as_xywh([], box_format, "boxes")  # Refuses an unknown format before the first batch.
        self.box_format = box_format
        self._classes = None if names is None else declared_classes(names)
        self._version = STATE_VERSION
        self.reset()

    def __repr__(self) -> str:
        return f"<Evaluator of {self.task}, images given: {self._arrived:,}>"

    def reset(self) -> None:
        """Forgets all images, and keeps the settings."""
        self._batches: list[Batch] = []
        self._arrived = 0

    def update(
        self, targets: Iterable[Mapping[str, Any]], outputs: Iterable[Mapping[str, Any]]
    ) -> None:
        """Adds a batch: two lists with a dict of arrays or tensors for each image.

        Both have `labels` and `boxes`, or the task's `masks`, `keypoints` or `corners`. Outputs
        have `scores`. Targets may have `image_id`, `iscrowd`, `area` and `difficult`;
        docs/training.md lists the rest. A batch that is refused adds nothing.
        """
        shape = SHAPE_OF_TASK[self.task]
        if batch := read_batch(targets, outputs, shape, self.box_format, self._arrived):
            self._batches.append(batch)
            self._arrived += len(batch.keys)

    def merge(self, *others: "Evaluator") -> "Evaluator":
        """Adds the images of evaluators that have the same settings, and returns this one."""
        own = self._settings()
        for other in others:
            if not isinstance(other, Evaluator):
                raise InputError(f"Only an Evaluator can be merged, not {quoted(other)}.")
            theirs = other._settings()
            for name in sorted({*own, *theirs}, key=lambda name: (name != "task", name)):
                if own.get(name) != theirs.get(name):
                    raise InputError(
                        f"Evaluators with different settings cannot be merged: {name} is "
                        f"{quoted(own.get(name))} here and {quoted(theirs.get(name))} there."
                    )
        self._batches = [batch for each in (self, *others) for batch in each._batches]
        self._arrived += sum(other._arrived for other in others)
        return self

    def compute(self, *, gather: bool = True, group: Any = None) -> Result:
        """Scores all images so far. More may be added afterwards.

        Under torch.distributed, every rank of the process `group` must call it, even one with no
        images, and each gets the result of all. `gather=False` scores this process's images alone.
        """
        return warned(score_tables(*self.tables(gather=gather, group=group), self.options))

    def tables(self, *, gather: bool = True, group: Any = None) -> tuple[GroundTruth, Predictions]:
        """What `compute` scores. `evaluate` takes them, to score them with other options too."""
        first, *others = from_all_ranks(self, group) if gather else [self]
        batches = (copy(first).merge(*others) if others else first)._batches
        truth, predictions = self._unjoined(batches)
        if not batches:
            truth = truth.noting("No images were given, so every figure is undefined.")
        elif others and any(None in batch.keys for batch in batches):
            truth = truth.noting(
                "Images have no image_id, so those that a sampler repeats to fill up the ranks "
                "count twice."
            )
        return read_inputs(truth, predictions, self.options)

    def __copy__(self) -> "Evaluator":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _batches=list(self._batches))
        return twin

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.get("_version") != STATE_VERSION:
            raise InputError("This Evaluator was saved by another version of detscore.")
        vars(self).update(state)

    def _unjoined(self, batches: list[Batch]) -> tuple[GroundTruth, Predictions]:
        batches = batches or [empty_batch(SHAPE_OF_TASK[self.task])]
        workers = Workers(self.options.get("threads"))
        return batch_tables(batches, self._classes, workers)

    def _settings(self) -> dict[str, Any]:
        """Spelled in one way, so that `iou=0.5` and `iou="0.5"` are alike."""
        protocol = protocol_of(self.options, self._unjoined([])[0], self.task)
        given = {
            name: value
            for name, value in self.options.items()
            if name not in (*PROTOCOL_OPTIONS, "threads") and value is not False
        }
        classes = self._classes
        return {
            **given,
            **{f"the protocol's {name}": value for name, value in vars(protocol).items()},
            "box_format": self.box_format,
            "names": classes and dict(zip(classes.ids, classes.names, strict=True)),
            "the fields of the categories": classes and _plain(classes.attributes),
        }


def _plain(value: Any) -> Any:
    """A copy that can be compared, pickled and read twice."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, str | os.PathLike | Protocol) or not isinstance(value, Iterable):
        return value
    return [_plain(each) for each in (sorted(value, key=str) if isinstance(value, set) else value)]
