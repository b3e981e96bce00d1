"""From whatever the user has to two checked tables that share their images and classes."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from detscore.formats.coco.json_documents import FORMAT
from detscore.formats.coco.reading import read_coco_predictions, read_coco_truth
from detscore.formats.joining.sides import joined, on_same_images
from detscore.formats.joining.units import (
    has_sizes,
    in_pixels,
    with_listed_sizes,
    with_picture_sizes,
    without_pixel_shapes,
)
from detscore.formats.options import ReadOptions
from detscore.formats.recognising import COCO, OPEN_IMAGES, TABLE, format_of, stated_format
from detscore.tables.checks import checked_predictions, checked_truth
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError
from detscore.tables.tasks import SHAPES, Task, held_shapes, needed_shapes
from detscore.workers import Workers

USUAL_PROTOCOLS = {
    "ultralytics": "Ultralytics' own figures, use --protocol ultralytics",
    "voc": "Pascal VOC's figure, use --protocol voc (or voc07 for its 11-point form)",
    "dota": "the DOTA devkit's figure, use --protocol dota",
    "openimages": "the Open Images challenge's figure, use --protocol openimages",
}


def read_truth(
    given: Any, options: ReadOptions, workers: Workers, shapes: Collection[str] = SHAPES
) -> GroundTruth:
    """Loads boxes, and of the other `shapes` those that the input has."""
    stated = stated_format(options.get("gt_format"), "--gt-format")
    if isinstance(given, GroundTruth):
        truth = given
    elif format_of(given, stated) == COCO:
        truth = checked_truth(read_coco_truth(given, shapes, workers))
        if options.get("split") or options.get("names") is not None:
            from detscore.formats.unused_options import unused_by_coco

            truth = truth.noting(*unused_by_coco(truth.source.name, options))
    else:
        from detscore.formats.dispatch import read_labels

        truth = checked_truth(read_labels(given, shapes, {**options, "gt_format": stated}, workers))
    if (images := options.get("images")) is not None:
        from detscore.formats.disk.pictures import folder_of

        truth = replace(truth, images=replace(truth.images, folders=[folder_of(truth, images)]))
    truth = with_listed_sizes(truth, options)
    if truth.normalised:
        truth = with_picture_sizes(truth, options, workers)
    return in_pixels(truth) if truth.normalised and has_sizes(truth) else truth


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
    if _are_image_dicts(given_truth):
        from detscore.formats.memory.batch_tables import image_dict_tables

        given_truth, given_predictions = image_dict_tables(
            given_truth, given_predictions, task, options.get("names"), workers
        )
    stated = stated_format(options.get("pred_format"), "--pred-format")
    options = {**options, "pred_format": stated}
    format = format_of(given_predictions, stated)
    if format in (COCO, TABLE, OPEN_IMAGES):
        tables = _with_named_columns(given_truth, given_predictions, format, task, options, workers)
    else:
        tables = _with_bare_numbers(given_truth, given_predictions, task, options, workers)
    is_coco = format == COCO
    return fitted(*tables, given_predictions, task, options, is_coco=is_coco, any_class=any_class)


def fitted(
    truth: GroundTruth,
    predictions: Predictions,
    given_predictions: Any,
    task: Task | None,
    options: ReadOptions,
    *,
    is_coco: bool,
    any_class: bool,
) -> tuple[GroundTruth, Predictions]:
    """Brings two checked tables to the same images, units and classes."""
    if predictions is not given_predictions and not any_class:
        truth, predictions = on_same_images(truth, predictions, options)
        own = predictions.source
        are_ids = own.is_table or own.format.startswith(FORMAT)
        is_settled = (truth.images.has_ids and is_coco) or (own.is_table and truth.source.is_table)
        if not is_settled or options.get("pred_first_id") is not None:
            from detscore.formats.joining.numbering import renumbered

            is_file = isinstance(given_predictions, str | os.PathLike)
            predictions = renumbered(
                truth, predictions, options, are_ids=are_ids, may_refuse=is_file
            )
    truth, predictions = joined(truth, predictions, options, any_class=any_class)
    if truth.normalised and not task:
        truth, predictions = without_pixel_shapes(truth, predictions)
    if options.get("columns"):
        from detscore.formats.unused_options import unused_columns

        truth = truth.noting(*unused_columns([truth.source, predictions.source], options))
    usual = truth.source.usual_protocol or predictions.source.usual_protocol
    if usual and dict(options).get("protocol") is None:
        truth = truth.noting(
            f"Scored by COCO's rule, as every format is. For {USUAL_PROTOCOLS[usual]}."
        )
    return truth, predictions


def _are_image_dicts(given: Any) -> bool:
    """As a training loop has them. A COCO record has a `category_id` instead."""
    first = given[0] if isinstance(given, list | tuple) and given else None
    return isinstance(first, Mapping) and "labels" in first and "category_id" not in first


def _with_named_columns(
    given_truth: Any,
    given: Any,
    format: str,
    task: Task | None,
    options: ReadOptions,
    workers: Workers,
) -> tuple[GroundTruth, Predictions]:
    """COCO labels come last, so that the shapes which the predictions lack can be skipped."""
    shapes = needed_shapes(task) if task else SHAPES
    is_coco = format_of(given_truth, "") == COCO
    truth = None if is_coco else read_truth(given_truth, options, workers, shapes)
    try:
        predictions = _read_named_columns(given, format, shapes, options, workers)
    except InputError:
        # A fault in the ground truth comes first: it is what reveals swapped arguments.
        if truth is None:
            read_truth(given_truth, options, workers, ())
        raise
    shapes = shapes if task else held_shapes(predictions)
    # Poses without flags look like polygons, unless poses are what is expected.
    if truth is None or (not task and shapes == ["keypoints"] and not truth.keypoints):
        truth = read_truth(given_truth, options, workers, shapes)
    return truth, predictions


def _read_named_columns(
    given: Any, format: str, shapes: Collection[str], options: ReadOptions, workers: Workers
) -> Predictions:
    if isinstance(given, Predictions):
        return given
    if format == COCO:
        return checked_predictions(read_coco_predictions(given, shapes, workers))
    from detscore.formats.dispatch import read_predictions

    return checked_predictions(read_predictions(given, shapes, None, options, workers))


def _with_bare_numbers(
    given_truth: Any, given: Any, task: Task | None, options: ReadOptions, workers: Workers
) -> tuple[GroundTruth, Predictions]:
    """The labels come first, with any keypoints, since they settle how bare numbers are read."""
    from detscore.formats.dispatch import read_predictions

    shapes = needed_shapes(task) if task else SHAPES
    is_coco = format_of(given_truth, "") == COCO
    truth = read_truth(given_truth, options, workers, {*shapes, "keypoints"} if is_coco else shapes)
    return truth, checked_predictions(read_predictions(given, shapes, truth, options, workers))
