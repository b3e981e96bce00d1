"""Brings the two sides to the same images, units and classes, wherever one reading fits."""

from dataclasses import replace

from detscore.formats.joining.classes import on_labelled_classes
from detscore.formats.joining.images import on_labelled_images
from detscore.formats.joining.naming import class_names, renamed, with_model_names
from detscore.formats.joining.units import in_same_units, sizes_by_name, with_sizes
from detscore.formats.options import ReadOptions
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import listed


def joined(
    truth: GroundTruth, predictions: Predictions, options: ReadOptions, *, any_class: bool = False
) -> tuple[GroundTruth, Predictions]:
    """Both tables with the same images and classes. Classes that the labels lack come last.

    With `any_class`, as in class-agnostic scoring, no class id is wrong.
    """
    truth, predictions = on_same_images(truth, predictions, options)
    if (names := options.get("pred_names")) is not None:
        predictions = with_model_names(predictions, class_names(names))
    renames = options.get("rename") or {}
    known = {renames.get(name, name) for name in truth.classes.names}
    if predictions.classes is not truth.classes:
        predictions = on_labelled_classes(truth, predictions, renames, any_class)
        truth = replace(truth, classes=predictions.classes)
    if renames:
        truth, predictions = renamed(truth, predictions, renames)
    if any_class or not (lacking := truth.classes.names[len(known) :]):
        return truth, predictions
    return truth, predictions.noting_rows(
        predictions.label >= len(known),
        "prediction",
        f"of a class that the labels lack ({listed(lacking)}): false positives, outside the mean.",
    )


def on_same_images(
    truth: GroundTruth, predictions: Predictions, options: ReadOptions
) -> tuple[GroundTruth, Predictions]:
    """Both tables with the labels' images, and in the same units."""
    if (own := predictions.images) is not truth.images:
        if truth.normalised and any(own.file_names):
            truth = with_sizes(truth, sizes_by_name(truth.images, own.file_names, own.sizes))
        predictions = on_labelled_images(truth, predictions)
    if truth.normalised or predictions.normalised:
        return in_same_units(truth, predictions, options)
    return truth, predictions
