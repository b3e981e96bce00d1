"""The tasks, and the shapes beside boxes that each compares."""

from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from detscore.kernels.views import NO_MASK
from detscore.tables.detections import AnyTable, GroundTruth, Predictions, Table
from detscore.tables.errors import InputError
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged

Task: TypeAlias = Literal["bbox", "segm", "keypoints", "obb", "boundary"]

SHAPE_OF_TASK: dict[Task, str | None] = {
    "bbox": None,
    "segm": "masks",
    "keypoints": "keypoints",
    "obb": "corners",
    "boundary": "masks",
}
NO_SHAPES = {
    "masks": Masks.none(0),
    "keypoints": Ragged.empty(0, np.float64),
    "corners": np.empty((0, 4, 2)),
}
SHAPES = tuple(NO_SHAPES)
SHAPE_NAMES = {
    "masks": "masks (`segmentation`)",
    "keypoints": "keypoints (`keypoints`)",
    "corners": "oriented boxes",
}
RICHEST_FIRST: tuple[Task, ...] = ("keypoints", "obb", "segm")


def needed_shapes(task: Task) -> list[str]:
    return [shape for shape in SHAPES if shape == SHAPE_OF_TASK[task]]


def held_shapes(table: Table) -> list[str]:
    held = {
        "masks": table.masks and table.masks.drawn.any(),
        "keypoints": table.keypoints and table.keypoints.lengths.any(),
        "corners": table.corners is not None and len(table),
    }
    return [shape for shape in SHAPES if held[shape]]


def richest_task(truth: GroundTruth, predictions: Predictions) -> Task:
    shared = {*held_shapes(truth)} & {*held_shapes(predictions)}
    if any(table.masks and (table.masks.forms == NO_MASK).any() for table in (truth, predictions)):
        shared.discard("masks")
    return next((task for task in RICHEST_FIRST if SHAPE_OF_TASK[task] in shared), "bbox")


def with_shapes_of(table: AnyTable, task: Task) -> AnyTable:
    """The table with the task's shapes and no others. Refuses one whose rows have none."""
    columns: dict[str, Any] = dict.fromkeys(SHAPES)
    if (shape := SHAPE_OF_TASK[task]) is not None:
        if len(table) and shape not in held_shapes(table):
            raise InputError(
                f"{table.source.name} holds no {SHAPE_NAMES[shape]}, which --task {task} compares. "
                "Score its boxes with --task bbox."
            )
        columns[shape] = getattr(table, shape) if len(table) else NO_SHAPES[shape]
    return replace(table, **columns)
