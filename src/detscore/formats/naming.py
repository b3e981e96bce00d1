"""Class lists that users supply, and renaming."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from detscore.formats.files import read_lines
from detscore.formats.keys import as_number
from detscore.formats.labels import Labels
from detscore.tables.catalogs import Classes, Key
from detscore.tables.detections import GroundTruth, Predictions, regrouped
from detscore.tables.errors import InputError, listed, quoted

COCO80 = (
    "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,"
    "stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,"
    "backpack,umbrella,handbag,tie,suitcase,frisbee,skis,snowboard,sports ball,kite,baseball bat,"
    "baseball glove,skateboard,surfboard,tennis racket,bottle,wine glass,cup,fork,knife,spoon,bowl,"
    "banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,couch,"
    "potted plant,bed,dining table,toilet,tv,laptop,mouse,remote,keyboard,cell phone,microwave,"
    "oven,toaster,sink,refrigerator,book,clock,vase,scissors,teddy bear,hair drier,toothbrush"
)


def class_names(given: Any) -> dict[Key, str]:
    """Names by id, from a mapping, a list counted from 0, a file of such a list, or "coco80"."""
    if isinstance(given, Mapping):
        return {as_number(key): str(name) for key, name in given.items()}
    if isinstance(given, str) and given == "coco80":
        given = COCO80.split(",")
    elif isinstance(given, str) or not isinstance(given, Sequence):
        given = read_lines(given)
    return dict(enumerate(map(str, given)))


def with_model_names(predictions: Predictions, names: Mapping[Key, str]) -> Predictions:
    ids = [as_number(key) for key in predictions.classes.ids]
    unnamed = np.array([isinstance(key, int) and key not in names for key in ids], bool)
    if (faulty := unnamed[predictions.label]).any():
        row = int(faulty.argmax())
        raise InputError(
            f"{predictions.describe(row)} has category_id {ids[predictions.label[row]]}, "
            f"but --pred-names names only the ids {listed(list(names))}."
        )
    named = Labels.of([names.get(key, str(key)) for key in ids])
    classes = Classes(named.values, named.values)
    return replace(predictions, classes=classes, label=named.codes[predictions.label])


def renamed(
    truth: GroundTruth, predictions: Predictions, renames: Mapping[str, str]
) -> tuple[GroundTruth, Predictions]:
    """For joined tables. Classes that end with one name are pooled."""
    old = truth.classes
    if unknown := [name for name in renames if name not in old.names]:
        raise InputError(
            f"--rename: there is no class {quoted(unknown[0])} among {listed(old.names, 20)}."
        )
    new = Labels.of([str(renames.get(name, name)) for name in old.names])
    firsts = np.unique(new.codes, return_index=True)[1].tolist()
    return regrouped(truth, predictions, new.codes, replace(old.chosen(firsts), names=new.values))
