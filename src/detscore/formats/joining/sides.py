"""Points predictions at the ground truth's images and classes, wherever one reading fits."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from detscore.formats.joining.file_names import find_files as find_files
from detscore.formats.joining.keys import AMBIGUOUS, UNKNOWN, as_number, find_keys, look_up_loosely
from detscore.formats.joining.naming import class_names, plain_name, renamed, with_model_names
from detscore.formats.joining.units import in_same_units, sizes_by_name, with_sizes
from detscore.formats.options import ReadOptions
from detscore.tables.arrays import Bools, Ints, recoded
from detscore.tables.catalogs import Classes, Images, Key
from detscore.tables.detections import GroundTruth, Predictions, Table
from detscore.tables.errors import InputError, counted, listed, quoted

LAST_NUMBERS = re.compile(r"( -?[\d.]*\d)+$")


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
        _refuse_extra_numbers(predictions, truth.classes, renames, "--pred-format")
        _refuse_extra_numbers(truth, predictions.classes, renames, "--gt-format")
        predictions = _join_classes(truth, predictions, renames, any_class)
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
        predictions = _join_images(truth, predictions)
    if truth.normalised or predictions.normalised:
        return in_same_units(truth, predictions, options)
    return truth, predictions


def find_classes(wanted: Sequence[Key], classes: Classes) -> Ints:
    """By name, or else by id."""
    by_name = look_up_loosely(wanted, classes.names, plain_name)
    is_id = np.array([isinstance(key, int) for key in wanted], bool)
    return np.where((by_name < 0) | is_id, find_keys(wanted, classes.ids), by_name)


def _in_use(codes: Ints, count: int) -> Bools:
    used = np.zeros(count, bool)
    used[codes] = True
    return used


def find_images(own: Images, known: Images) -> tuple[Ints, list[Key | None], str]:
    """The place of each in `known`, the id or name that it was sought by, and any note on how."""
    found = find_keys(own.keys, known.keys)
    shown: list[Key | None] = list(own.keys)
    note = ""
    if not (own.has_ids and known.has_ids):
        are_stems = not known.has_ids and not any(own.file_names)
        if not (are_stems and (found >= 0).all()):
            shown = [name or key for name, key in zip(own.file_names, own.keys, strict=True)]
            by_name = find_files(shown, known)
            if (by_name >= 0).sum() >= (found >= 0).sum() or any(own.file_names):
                found = by_name
            elif known.has_ids and any(known.file_names):
                note = "The predictions' image names were read as the ground truth's image ids."
    elif any(own.file_names) and any(known.file_names):
        # Two documents number their images as they like, so a file name outranks an id.
        names = [name or key for name, key in zip(own.file_names, own.keys, strict=True)]
        by_name = find_files(names, known)
        by_name = np.where((by_name == AMBIGUOUS) & (found >= 0), found, by_name)
        if (by_name < 0).all() and (found >= 0).all():
            note = "No image has the same file name on both sides, so images were joined by id."
        elif (by_name != found).any():
            note = "Images were joined by file name, since the two sides' ids differ."
            found, shown = by_name, list(names)
    elif (found < 0).any():
        by_name = find_files(shown, known)
        if (by_name >= 0).sum() > (found >= 0).sum():
            found = by_name
            note = "The predictions' image ids were read as file names."
    return found, shown, note


def _join_images(truth: GroundTruth, predictions: Predictions) -> Predictions:
    own, known = predictions.images, truth.images
    found, shown, note = find_images(own, known)
    image = recoded(predictions.image, found)
    if (found < 0).any() and (image < 0).any():
        row = int((image < 0).argmax())
        unknown = int((_in_use(predictions.image, len(own)) & (found < 0)).sum())
        problem = "fits several images of" if image[row] == AMBIGUOUS else "is not in"
        has_backgrounds = truth.source.format.startswith(("YOLO", "text"))
        advice = " If it has no label file, give --images or --image-sizes." * has_backgrounds
        advice = f"Are both from the same split?{advice}"
        if image[row] == AMBIGUOUS:
            advice = "Name each image by its whole file name: in JSON, with a file_name field."
        raise InputError(
            f"{predictions.describe(row)} refers to image {quoted(shown[predictions.image[row]])}, "
            f"which {problem} the ground truth ({counted(unknown, 'such image')}). {advice}"
        )
    if not own.has_ids:
        _refuse_twins(predictions, found)
    predictions = replace(predictions, images=known, image=image)
    return predictions.noting(note) if note else predictions


def _refuse_twins(predictions: Predictions, found: Ints) -> None:
    """Two names for one image, as when a folder holds the files of two runs."""
    shared = np.flatnonzero(np.bincount(found[found >= 0]) > 1)
    if len(shared):
        names = [predictions.images.keys[at] for at in np.flatnonzero(found == shared[0]).tolist()]
        raise InputError(
            f"{predictions.source.name} has predictions for {listed(names)}, which all fit one "
            "image of the ground truth. Give the predictions of one run and one split."
        )


def _join_classes(
    truth: GroundTruth, predictions: Predictions, renames: Mapping[str, str], any_class: bool
) -> Predictions:
    own, known = predictions.classes, truth.classes
    found = find_keys(own.ids, known.ids)
    named = _have_names(own, known)
    if named.any():
        by_name = look_up_loosely(own.names, known.names, plain_name)
        if (named & (by_name >= 0)).any() or {*renames, *renames.values()} & {*own.names}:
            is_text = np.array([isinstance(key, str) for key in own.ids], bool)
            outranks_id = own.declared | (found < 0) | (is_text & (by_name >= 0))
            found = np.where(named & outranks_id, by_name, found)
        elif own.declared and known.declared and (found >= 0).any():
            predictions = predictions.noting(
                "No class has the same name on both sides, so classes were joined by id."
            )
    unknown = found < 0
    if unknown.any():
        unknown &= _in_use(predictions.label, len(own))
    if unknown.any() and (found < 0).all() and len(truth) and not (any_class or renames):
        _refuse_names_against_numbers(truth, predictions, named)
    if known.declared and not any_class and (unknown & ~named).any():
        raise _undeclared_class(truth, predictions, unknown & ~named)
    extra = np.flatnonzero(unknown).tolist()
    found[extra] = len(known) + np.arange(len(extra))
    names = [own.names[code] for code in extra]
    classes = replace(known, ids=[*known.ids, *names], names=[*known.names, *names])
    return replace(predictions, classes=classes, label=recoded(predictions.label, found))


def _refuse_extra_numbers(
    table: Table, others: Classes, renames: Mapping[str, str], option: str
) -> None:
    """A text row with a column too many reads as "cat 20", where the other side has "cat"."""
    if not table.source.format.startswith("text") or (
        isinstance(table, GroundTruth) and table.classes.declared
    ):
        return
    names = table.classes.names
    known = {*map(plain_name, (*others.names, *renames))}
    heads = [LAST_NUMBERS.sub("", name) for name in names]
    strays = [
        plain_name(head) in known and plain_name(name) not in known
        for name, head in zip(names, heads, strict=True)
    ]
    if any(strays) and (faulty := np.array(strays)[table.label]).any():
        row = int(faulty.argmax())
        raise InputError(
            f"{table.describe(row)} has a number too many after the class "
            f"{quoted(heads[table.label[row]])}. List the columns with {option}, with _ for one to "
            f"skip. If {quoted(names[table.label[row]])} is a class, list the classes with --names."
        )


def _have_names(own: Classes, known: Classes) -> Bools:
    """A class that is called by a number has no name, unless the labels' names are numerals too."""
    worded = np.array([isinstance(as_number(name), str) for name in own.names], bool)
    has_numerals = any(
        name.isdecimal() and (known.declared or isinstance(key, str))
        for key, name in zip(known.ids, known.names, strict=True)
    )
    are_ids = list(map(as_number, own.names)) == list(own.ids) and {*own.names} - {*known.names}
    all_named = has_numerals and (own.declared or worded.any()) and not are_ids
    return np.ones_like(worded) if all_named else worded


def _refuse_names_against_numbers(
    truth: GroundTruth, predictions: Predictions, named: Bools
) -> None:
    own, known = predictions.classes, truth.classes
    if not named.any() and all(isinstance(as_number(key), str) for key in known.ids):
        raise InputError(
            f"{predictions.source.name} gives classes as numbers ({listed(own.ids)}), but the "
            f"labels give only names ({listed(known.names)}). List the model's classes, in order, "
            "with --pred-names."
        )
    if named.all() and all(isinstance(as_number(name), int) for name in known.names):
        raise InputError(
            f"{truth.source.name} gives classes as numbers ({listed(known.ids)}), but the "
            f"predictions have names ({listed(own.names)}). List the labels' classes with --names."
        )


def _undeclared_class(truth: GroundTruth, predictions: Predictions, unknown: Bools) -> InputError:
    row = int(unknown[predictions.label].argmax())
    own, known = predictions.classes.ids, truth.classes.ids
    advice = "Does the model number its classes in another way? Name them with --pred-names."
    for shift in (1, -1):
        shifted = [key + shift if isinstance(key, int) else key for key in own]
        if (find_keys(shifted, known) != UNKNOWN).all():
            advice = f"All ids would fit if {'raised' if shift > 0 else 'lowered'} by 1. {advice}"
    return InputError(
        f"{predictions.describe(row)} has category_id {quoted(own[predictions.label[row]])}, which "
        f"is not among the ground truth's categories{truth.source.class_origin} "
        f"({listed(known)}). {advice}"
    )
