"""Reads one input by itself, which may be labels or predictions."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from detscore.formats.coco.reading import read_coco_predictions
from detscore.formats.disk.files import opened
from detscore.formats.dispatch import read_predictions
from detscore.formats.joining.naming import class_names, with_model_names
from detscore.formats.joining.units import (
    has_sizes,
    in_pixels,
    with_listed_sizes,
    with_picture_sizes,
)
from detscore.formats.locating import locate
from detscore.formats.options import ReadOptions
from detscore.formats.reading import read_both, read_truth
from detscore.formats.recognising import COCO, TABLE, format_of, stated_format
from detscore.formats.tabular.roles import column_pairs
from detscore.formats.text.per_class import RESULT_FILE
from detscore.tables.checks import checked_predictions
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError, LooksPredicted
from detscore.tables.tasks import SHAPES, Task, needed_shapes
from detscore.workers import Workers

SEARCHED_BYTES = 1 << 16


def read_either(
    given: Any, given_truth: Any, task: Task | None, options: ReadOptions, workers: Workers
) -> tuple[GroundTruth | Predictions, bool]:
    """The table, and whether it is predictions with just the images and classes of the truth."""
    # Scoring pixels needs no sizes, so the pictures have not been sought; other formats do.
    shapes = needed_shapes(task) if task else SHAPES
    if given_truth is not None:
        truth = with_picture_sizes(read_truth(given_truth, options, workers), options)
        joined, predictions = read_both(truth, given, task, options, workers)
        return predictions, len(joined.classes) <= len(truth.classes)
    stated = stated_format(options.get("pred_format"), "--pred-format")
    options = {**options, "pred_format": stated}
    if stated:
        return _predictions_alone(given, shapes, options, workers), False
    is_labels = options.get("gt_format") or ("score", "") in column_pairs(options.get("columns"))
    if not (is_labels or isinstance(given, GroundTruth)) and _shows_scores(given, options):
        with suppress(InputError):
            predictions = _predictions_alone(given, shapes, options, workers)
            if len(predictions) or not len(predictions.images):
                return predictions, False
    with suppress(LooksPredicted):
        return with_picture_sizes(read_truth(given, options, workers, shapes), options), False
    return _predictions_alone(given, shapes, options, workers), False


def _shows_scores(given: Any, options: ReadOptions) -> bool:
    """Whether the format names its scores, if it has any, so that no label can pass for one."""
    if not isinstance(given, str | os.PathLike):
        return True
    found = locate(Path(given), "", options, predicted=False)
    if found.format == COCO and found.path.is_file():
        return _may_hold_scores(found.path)
    return found.format in (COCO, TABLE) or any(map(RESULT_FILE.fullmatch, found.files))


def _may_hold_scores(path: Path) -> bool:
    """A search takes a small part of the time that scanning labels as predictions would."""
    with opened(path) as stream:
        text = stream.read(SEARCHED_BYTES)
        if not text.startswith(b"{") or b"\0" in text[:2]:  # A list, or another encoding.
            return True
        while b'"score"' not in text and (more := stream.read(SEARCHED_BYTES)):
            text = text[-8:] + more
    return b'"score"' in text


def _predictions_alone(
    given: Any, shapes: Collection[str], options: ReadOptions, workers: Workers
) -> Predictions:
    nothing = read_truth({"images": [{"id": ""}], "annotations": []}, {}, workers)
    if format_of(given, options.get("pred_format") or "") == COCO:
        predictions = read_coco_predictions(given, shapes, workers)
    else:
        predictions = read_predictions(given, shapes, nothing, options, workers)
        if any("--pred-format" in note for note in predictions.notes):
            raise _needs_labels(given)
    if (names := options.get("pred_names")) is not None:
        predictions = with_model_names(predictions, class_names(names))
    sized = with_listed_sizes(replace(nothing, images=predictions.images), options)
    if options.get("images") is not None:
        sized = with_picture_sizes(sized, options)
    predictions = checked_predictions(replace(predictions, images=sized.images))
    return in_pixels(predictions) if has_sizes(predictions) else predictions


def _needs_labels(given: Any) -> InputError:
    return InputError(
        f"{given} holds predictions whose columns only their labels can tell apart. Give those "
        "with --gt, or name the layout with --pred-format, such as yolo."
    )
