"""Points predictions at the ground truth's classes, by name or by id."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from detscore.formats.joining.keys import UNKNOWN, as_number, find_keys, look_up_loosely
from detscore.formats.joining.naming import plain_name
from detscore.tables.arrays import Bools, Ints, recoded
from detscore.tables.catalogs import Classes, Key
from detscore.tables.detections import GroundTruth, Predictions, Table
from detscore.tables.errors import InputError, listed, quoted

LAST_NUMBERS = r"( -?[\d.]*\d)+$"


def find_classes(wanted: Sequence[Key], classes: Classes) -> Ints:
    """By name, or else by id."""
    by_name = look_up_loosely(wanted, classes.names, plain_name)
    is_id = np.array([isinstance(key, int) for key in wanted], bool)
    return np.where((by_name < 0) | is_id, find_keys(wanted, classes.ids), by_name)


def on_labelled_classes(
    truth: GroundTruth, predictions: Predictions, renames: Mapping[str, str], any_class: bool
) -> Predictions:
    """With the labels' classes, and after them those that only the predictions have."""
    own, known = predictions.classes, truth.classes
    _refuse_extra_numbers(predictions, known, renames, "--pred-format")
    _refuse_extra_numbers(truth, own, renames, "--gt-format")
    found = find_keys(own.ids, known.ids)
    named = _have_names(own, known)
    if named.any():
        by_name = _find_by_name(own, known)
        if (named & (by_name >= 0)).any() or {*renames, *renames.values()} & {*own.names}:
            is_text = np.array([isinstance(key, str) for key in own.ids], bool)
            is_text |= [*known.ids] == [*known.names]  # Then a number cannot be the labels' id.
            outranks_id = own.declared | (found < 0) | (is_text & (by_name >= 0))
            found = np.where(named & outranks_id, by_name, found)
        elif own.declared and known.declared and (found >= 0).any():
            predictions = predictions.noting(
                "No class has the same name on both sides, so classes were joined by id."
            )
    unknown = found < 0
    if unknown.any():
        unknown &= np.bincount(predictions.label, minlength=len(own)) > 0
    if unknown.any() and (found < 0).all() and len(truth) and not (any_class or renames):
        _refuse_names_against_numbers(truth, predictions, named)
    if known.declared and not any_class and (unknown & ~named).any():
        raise _undeclared_class(truth, predictions, unknown & ~named)
    extra = np.flatnonzero(unknown).tolist()
    found[extra] = len(known) + np.arange(len(extra))
    names = [own.names[code] for code in extra]
    classes = replace(known, ids=[*known.ids, *names], names=[*known.names, *names])
    return replace(predictions, classes=classes, label=recoded(predictions.label, found))


def _find_by_name(own: Classes, known: Classes) -> Ints:
    found = look_up_loosely(own.names, known.names, plain_name)
    if (found >= 0).all():
        return found
    # A format that cannot keep two names apart adds the id to one.
    with_ids = list(map("{} (id {})".format, known.names, known.ids))
    return np.where(found < 0, look_up_loosely(own.names, with_ids, plain_name), found)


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
    heads = [re.sub(LAST_NUMBERS, "", name) for name in names]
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
