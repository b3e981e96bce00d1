"""From whatever the user has to two checked tables that share their images and classes."""

from collections.abc import Collection
from typing import Any

from detscore.formats.coco.reading import read_coco_predictions, read_coco_truth
from detscore.formats.joining import joined
from detscore.formats.options import ReadOptions
from detscore.tables.checks import checked_predictions, checked_truth
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError
from detscore.tables.tasks import SHAPES, Task, held_shapes, needed_shapes
from detscore.workers import Workers


def read_truth(
    given: Any, options: ReadOptions, workers: Workers, shapes: Collection[str] = SHAPES
) -> GroundTruth:
    """Loads boxes, and of the other `shapes` those that the input has."""
    if isinstance(given, GroundTruth):
        return given
    return checked_truth(read_coco_truth(given, shapes, workers))


def read_both(
    given_truth: Any,
    given_predictions: Any,
    task: Task | None,
    options: ReadOptions,
    workers: Workers,
    *,
    any_class: bool = False,
) -> tuple[GroundTruth, Predictions]:
    """Loads only the shapes that `task` needs; without one, those that the predictions have."""
    shapes = needed_shapes(task) if task else SHAPES
    try:
        predictions = given_predictions
        if not isinstance(predictions, Predictions):
            predictions = checked_predictions(read_coco_predictions(predictions, shapes, workers))
    except InputError:
        # A fault in the ground truth comes first: it is what reveals swapped arguments.
        read_truth(given_truth, options, workers, ())
        raise
    truth = read_truth(given_truth, options, workers, shapes if task else held_shapes(predictions))
    return joined(truth, predictions, options, any_class=any_class)
