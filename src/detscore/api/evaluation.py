"""`evaluate` and `read_ground_truth`."""

import warnings
from typing import TYPE_CHECKING, Any, cast

from detscore.analysis.suspicions import suspicions
from detscore.api.options import Options, check_options, optional_number, protocol_of, selection_of
from detscore.api.result import Result
from detscore.formats.options import ReadOptions
from detscore.formats.reading import read_both, read_truth
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputWarning
from detscore.tables.tasks import Task, richest_task
from detscore.workers import Progress, Workers

if TYPE_CHECKING:
    from typing_extensions import Unpack


def evaluate(ground_truth: Any, predictions: Any, **options: "Unpack[Options]") -> Result:
    """Scores predictions against the ground truth.

    Either may be a path, a COCO dict, a list of COCO records, or a dict of columns. The ground
    truth may be what `read_ground_truth` returned, and predictions may be an (N, 7) array of
    image_id, x, y, width, height, score and category_id.

    The options mirror `detscore eval`: task, protocol, iou, max_dets, conf, min_score, difficult,
    sigmas, classes, class_agnostic, rename, size_ranges, only_images, pred_names and threads.

    Raises `InputError` for input that cannot be scored. What is odd but can be goes to
    `result.warnings`, and to `warnings` as an `InputWarning`.

    >>> labels = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 10]}]
    >>> found = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 8], "score": 0.9}]
    >>> result = evaluate(labels, found)
    >>> round(result.map50, 3), round(result.map50_95, 3)
    (1.0, 0.7)
    """
    return warned(score_tables(*read_inputs(ground_truth, predictions, options), options))


def read_ground_truth(
    ground_truth: Any, *, threads: int | None = None, **options: "Unpack[ReadOptions]"
) -> GroundTruth:
    """Reads and checks the labels once, with all their shapes, to score many predictions."""
    check_options(cast("Options", {**options, "threads": threads}))
    return read_truth(ground_truth, options, Workers(threads))


def read_inputs(
    ground_truth: Any, predictions: Any, options: Options, progress: Progress | None = None
) -> tuple[GroundTruth, Predictions]:
    check_options(options)
    return read_both(
        ground_truth,
        predictions,
        options.get("task"),
        options,
        Workers(options.get("threads"), progress),
        any_class=bool(options.get("class_agnostic")) and options.get("classes") is None,
    )


def score_tables(
    truth: GroundTruth, predictions: Predictions, options: Options, progress: Progress | None = None
) -> Result:
    """Scores two joined tables. Every entry point ends here."""
    task: Task = options.get("task") or richest_task(truth, predictions)
    result = Result(
        truth,
        predictions,
        task,
        protocol_of(options, truth, task),
        selection=selection_of(options, truth, predictions),
        conf=optional_number(options, "conf"),
        workers=Workers(options.get("threads"), progress),
    )
    result.warnings += suspicions(result)
    return result


def warned(result: Result) -> Result:
    """Raises the result's warnings at the line that called our caller."""
    for message in result.warnings:
        warnings.warn(message, InputWarning, stacklevel=3)
    return result
