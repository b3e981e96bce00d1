"""`evaluate` and `read_ground_truth`."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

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

    from detscore.distributed.cluster_scores import Sharded


class HasWarnings(Protocol):
    @property
    def warnings(self) -> list[str]: ...


Answer = TypeVar("Answer", bound=HasWarnings)
Inputs = TypeVar("Inputs")


def evaluate(
    ground_truth: Any, predictions: Any, *, client: Any = None, **options: "Unpack[Options]"
) -> Result:
    """Scores predictions against the ground truth.

    Either may be a path, a COCO dict, a list of COCO records, or a dict of columns. The ground
    truth may be what `read_ground_truth` returned, and predictions may be an (N, 7) array of
    image_id, x, y, width, height, score and category_id. Or both are lists with a dict of arrays
    for each image, as `Evaluator.update` takes them, with xyxy boxes.

    The options mirror `detscore eval`: task, protocol, iou, max_dets, conf, min_score, difficult,
    sigmas, classes, class_agnostic, rename, size_ranges, only_images, pred_names and threads.

    With a Dask `client`, Parquet shards or a Dask frame of predictions are scored on its cluster.
    The result then has figures and curves, but not the single predictions.

    Raises `InputError` for input that cannot be scored. What is odd but can be goes to
    `result.warnings`, and to `warnings` as an `InputWarning`.

    >>> labels = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 10]}]
    >>> found = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 8], "score": 0.9}]
    >>> result = evaluate(labels, found)
    >>> round(result.map50, 3), round(result.map50_95, 3)
    (1.0, 0.7)
    """
    return warned(scorer(ground_truth, predictions, options, client=client)(options))


def read_ground_truth(
    ground_truth: Any, *, threads: int | None = None, **options: "Unpack[ReadOptions]"
) -> GroundTruth:
    """Reads and checks the labels once, with all their shapes, to score many predictions."""
    check_options(cast("Options", {**options, "threads": threads}))
    return read_truth(ground_truth, options, Workers(threads))


def scorer(
    ground_truth: Any,
    predictions: Any,
    options: Options,
    progress: Progress | None = None,
    client: Any = None,
) -> Callable[[Options], Result]:
    """Reads the inputs once, to score them under any options."""
    if client is not None:
        from detscore.distributed.reading import read_sharded

        read = _read_with(
            partial(read_sharded, client), ground_truth, predictions, options, progress
        )
        if read:
            truth, sharded = read
            return partial(score_tables, truth, sharded.joined, progress=progress, sharded=sharded)
    truth, found = read_inputs(ground_truth, predictions, options, progress)
    if client is not None:
        found = found.noting("The cluster was not used: it reads only Parquet and Dask frames.")
    return partial(score_tables, truth, found, progress=progress)


def read_inputs(
    ground_truth: Any, predictions: Any, options: Options, progress: Progress | None = None
) -> tuple[GroundTruth, Predictions]:
    return _read_with(read_both, ground_truth, predictions, options, progress)


def _read_with(
    read: Callable[..., Inputs],
    ground_truth: Any,
    predictions: Any,
    options: Options,
    progress: Progress | None,
) -> Inputs:
    check_options(options)
    return read(
        ground_truth,
        predictions,
        options.get("task"),
        options,
        Workers(options.get("threads"), progress),
        any_class=bool(options.get("class_agnostic")) and options.get("classes") is None,
    )


def score_tables(
    truth: GroundTruth,
    predictions: Predictions,
    options: Options,
    progress: Progress | None = None,
    sharded: "Sharded | None" = None,
) -> Result:
    """Scores two joined tables. Every entry point ends here.

    With `sharded`, the predictions only stand in for those on a cluster.
    """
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
    if sharded:
        from detscore.api.cluster_result import ClusterResult

        result = ClusterResult(result, sharded)
    result.warnings += suspicions(result)
    return result


def warned(answer: Answer) -> Answer:
    """Issues its warnings at the line that called our caller."""
    for message in answer.warnings:
        warnings.warn(message, InputWarning, stacklevel=3)
    return answer
