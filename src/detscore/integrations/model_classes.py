"""Joins a model's classes to a data set's by name, and tells of those that find no partner."""

from collections.abc import Mapping
from dataclasses import replace

from detscore.api.evaluation import read_inputs
from detscore.api.options import Options
from detscore.formats.joining.keys import as_number
from detscore.formats.joining.labels import Labels
from detscore.formats.joining.naming import plain_name, with_model_names
from detscore.tables.catalogs import Classes, Key
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import listed


def joined_by_name(
    truth: GroundTruth,
    predictions: Predictions,
    stated: Mapping[Key, str],
    told: Mapping[Key, str],
    options: Options,
) -> tuple[GroundTruth, Predictions]:
    """`stated` names all the model's classes or none, and `told` those that its outputs named.

    Numbers without names are the data set's ids.
    """
    renames = options.get("rename") or {}
    id_of = dict(zip(truth.classes.names, truth.classes.ids, strict=True))
    # The model's side is renamed here, so that a class that it never predicted is no error.
    model_side = {old: new for old, new in renames.items() if old not in id_of}
    names = {**stated, **told}
    are_numbers = not any(isinstance(key, str) for key in predictions.classes.ids)
    if names or not are_numbers:
        if are_numbers:
            predictions = with_model_names(predictions, names)
        names |= {name: name for name in predictions.classes.names}
        own = Labels.of([model_side.get(name, name) for name in predictions.classes.names])
        # Even a name such as "3" is the class of that name, and not that of id 3.
        classes = Classes([id_of.get(name, name) for name in own.values], own.values)
        predictions = replace(predictions, classes=classes, label=own.codes[predictions.label])

    rest = {old: new for old, new in renames.items() if old in id_of}
    # The labels have been read, and the model's classes named.
    applied: Options = {"images": None, "image_sizes": None, "pred_names": None, "rename": rest}
    truth, predictions = read_inputs(truth, predictions, options | applied)
    if unused := [old for old in model_side if old not in names.values()]:
        predictions = predictions.noting(
            f"`rename` has {listed(unused)}, which neither the labels nor the model named."
        )
    offered = (model_side.get(name, name) for name in stated.values())
    known = {plain_name(rest.get(name, name)) for name in offered}
    has_names = any(isinstance(as_number(name), str) for name in known)
    if has_names and not options.get("class_agnostic"):
        labelled = (truth.classes.names[label] for label in sorted(set(truth.label.tolist())))
        if lacking := [name for name in labelled if plain_name(name) not in known]:
            predictions = predictions.noting(
                f"The model has no class named {listed(lacking, 20)}, so each scores 0. If it "
                "calls them otherwise, give rename={the model's name: the labels' name}."
            )
    return truth, predictions
