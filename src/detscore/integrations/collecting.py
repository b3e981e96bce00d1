"""Collects what a model returns, batch by batch, into predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from detscore.formats.memory.batch_tables import predictions_of
from detscore.formats.memory.batches import joined_rows
from detscore.formats.memory.image_dicts import DictReader, ImageRows
from detscore.integrations.model_outputs import understood
from detscore.tables.catalogs import Key
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError, quoted
from detscore.tables.tasks import RICHEST_FIRST, SHAPE_OF_TASK, Task, held_shapes
from detscore.workers import Workers


class Collector:
    """Keeps the task's shape, or else the richest that the labels and the first object share."""

    def __init__(self, truth: GroundTruth, task: Task | None) -> None:
        self.images = truth.images
        richest = [SHAPE_OF_TASK[each] for each in RICHEST_FIRST]
        held = held_shapes(truth)
        self.shapes = [SHAPE_OF_TASK[task]] if task else [*(s for s in richest if s in held), None]
        """Those still in question. None is boxes alone."""
        self.names: dict[Key, str] = {}
        """Of the classes, as far as the outputs told."""
        self.parts: list[ImageRows] = []
        self.counts = np.zeros(len(truth.images), np.int64)

    def may_take(self, shape: str) -> bool:
        return shape in self.shapes

    def add(
        self, images: list[int], sizes: Sequence[tuple[int, int]], returned: Sequence[Any]
    ) -> None:
        """`images` rise from call to call. `sizes` are the pictures' widths and heights."""

        def place(at: int) -> str:
            return f"The model's output for image {quoted(self.images.keys[images[at]])}"

        outputs = list(map(understood, returned))
        for output in outputs:
            self.names.update((output.names or {}).items())
        dicts = [output.arrays for output in outputs]
        counts = DictReader(dicts, place, None, "xyxy").counts
        if first := next((each for each, count in zip(dicts, counts, strict=True) if count), None):
            self.shapes = [s for s in self.shapes if s in first][:1] or self.shapes[-1:]
        rows = DictReader(dicts, place, self.shapes[0], "xyxy").outputs()
        if masks := rows.columns.get("masks"):
            expected = np.repeat(sizes, counts, axis=0)[:, ::-1]
            if (wrong := masks.has_runs & (masks.sizes != expected).any(axis=1)).any():
                row = int(wrong.argmax())
                raise InputError(
                    f"{place(np.repeat(range(len(counts)), counts)[row])} has masks of size "
                    f"{masks.sizes[row].tolist()}, but the picture has {expected[row].tolist()} "
                    "(height, width). Resize masks to the picture."
                )
        self.parts.append(rows)
        self.counts[images] = counts

    def predictions(self, workers: Workers) -> Predictions:
        rows = joined_rows(self.parts)._replace(counts=self.counts.tolist())
        return predictions_of(rows, self.images, workers)
