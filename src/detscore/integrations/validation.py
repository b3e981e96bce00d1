"""`validate`: from a model and a data set to a result."""

import json
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import msgspec
import numpy as np
from rich.console import Console
from rich.progress import track

from detscore.api.evaluation import score_tables, warned
from detscore.api.options import Options, check_options, selection_of
from detscore.api.result import Result
from detscore.formats.disk.files import FilePath
from detscore.formats.disk.writing import check_writable, maybe_compressed, written_whole
from detscore.formats.joining.labels import as_key
from detscore.formats.joining.naming import class_names
from detscore.formats.reading import read_truth
from detscore.formats.writers.coco import write_records
from detscore.formats.writers.targets import check_apart
from detscore.integrations.collecting import Collector
from detscore.integrations.model_classes import joined_by_name
from detscore.integrations.models import runner_of, stated_names
from detscore.integrations.pictures import needed_pictures, opened_batches
from detscore.tables.arrays import Bools
from detscore.tables.catalogs import Images
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError, quoted
from detscore.tables.tasks import SHAPES, needed_shapes
from detscore.workers import Workers

if TYPE_CHECKING:
    from typing_extensions import Unpack


def validate(
    model: Callable[..., Any],
    data: Any,
    *,
    batch_size: int = 8,
    save: FilePath | None = None,
    progress: bool = True,
    **options: "Unpack[Options]",
) -> Result:
    """Runs a model over the pictures of a data set, and scores it.

    `model` takes a list of RGB PIL images, and returns an output for each, in its pixels, as
    torchvision, Hugging Face, Ultralytics or supervision give it. `data` is whatever `evaluate`
    takes as ground truth, and the options are those of `evaluate`. Classes are joined by name
    where the model or `pred_names` gives names, and `rename` maps those that differ.

    `save` names a file for the predictions, as COCO results with the data set's own ids.
    """
    check_options(options)
    if isinstance(only := options.get("only_images"), Iterator):  # It is read twice.
        options["only_images"] = list(only)
    if not isinstance(size := as_key(batch_size), int) or size < 1:
        raise InputError(f"batch_size must be a whole number above 0, not {quoted(batch_size)}.")
    if not callable(model):
        raise InputError(
            f"The model must be callable on a list of PIL images, not a {type(model).__name__}. "
            "Give the model first, and then the data."
        )
    task, workers = options.get("task"), Workers(options.get("threads"))
    truth = read_truth(data, options, workers, needed_shapes(task) if task else SHAPES)
    given_names = options.get("pred_names")
    names = stated_names(model) if given_names is None else class_names(given_names)
    paths = needed_pictures(truth, _chosen_images(truth, options), options.get("images"))
    inputs = [data, truth.source.name, *options.values(), *paths.values()]
    if save is not None:  # Before the model has run for an hour.
        check_apart(save, [data], options)
        check_writable(save, inputs=inputs)

    collector = Collector(truth, task)
    run = runner_of(model, wants_masks=collector.may_take("masks"))
    images = list(paths)
    batches = [images[first : first + size] for first in range(0, len(images), size)]
    with ThreadPoolExecutor(workers.thread_count) as pool:
        opened = opened_batches(paths, truth.images.sizes, batches, pool)
        for batch, pictures in zip(_with_bar(batches, shown=progress), opened, strict=True):
            collector.add(batch, [picture.size for picture in pictures], run(pictures))

    told = collector.names if given_names is None else {}
    tables = joined_by_name(truth, collector.predictions(workers), names, told, options)
    if save is not None:
        _save(tables[1], truth, save, inputs)
    return warned(score_tables(*tables, options))


def _chosen_images(truth: GroundTruth, options: Options) -> list[int]:
    """Only these are run. Which are "predicted" cannot be known ahead."""
    only = options.get("only_images")
    if only is None or (isinstance(only, str) and only == "predicted"):
        return list(range(len(truth.images)))
    chosen = selection_of({"only_images": only}, truth, cast("Predictions", truth)).images
    return list(map(int, np.flatnonzero(cast("Bools", chosen))))


def _with_bar(steps: list[list[int]], *, shown: bool) -> Iterable[list[int]]:
    console = Console(stderr=True)
    if not (shown and (console.is_terminal or console.is_jupyter)):
        return steps
    return track(steps, "Running the model", console=console, transient=True)


def _save(predictions: Predictions, truth: GroundTruth, path: FilePath, inputs: list[Any]) -> None:
    """Classes that the data set lacks have no id to be saved under."""
    ids = set(truth.classes.ids)
    has_id = np.array([key in ids for key in predictions.classes.ids], bool)
    # A file's name need not be valid text, which msgspec would refuse after the model has run.
    keys: list[Any] = [msgspec.Raw(json.dumps(key)) for key in predictions.images.keys]
    kept = replace(predictions[has_id[predictions.label]], images=Images.of_keys(keys))
    with written_whole(path, inputs=inputs) as draft, maybe_compressed(draft) as stream:
        write_records(stream, kept, {}, Workers(1))
