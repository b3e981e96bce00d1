"""Class lists that users supply, and renaming."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from unicodedata import normalize

import numpy as np

from detscore.formats.disk.files import FilePath, read_lines
from detscore.formats.joining.keys import as_number
from detscore.formats.joining.labels import Labels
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
        return (
            _names_in_file(given) if isinstance(given, str | os.PathLike) else class_names([*given])
        )
    return dict(enumerate(map(str, given)))


def _names_in_file(path: FilePath) -> dict[Key, str]:
    """A name to a line, a data.yaml, or a CSV file of ids and names as Open Images has."""
    extension = os.fsdecode(path).lower().rpartition(".")[2]
    if extension in ("yaml", "yml", "json"):
        from detscore.formats.disk.yaml_files import names_in, read_yaml

        return names_in(read_yaml(path), path)
    if extension == "csv":
        from detscore.formats.disk.csv_files import csv_rows

        rows = [row for row in csv_rows(path) if any(row)]
        if all(len(row) > 1 for row in rows):
            return class_names({row[0]: row[1] for row in rows})
    return class_names(read_lines(path))


def distinct_names(names: list[str], ids: list[Key], used: set[Key]) -> list[str]:
    """Of classes that share a name, the one in use keeps it. Roboflow adds such an empty twin."""
    counts = Counter(names)
    in_use = Counter(name for name, key in zip(names, ids, strict=True) if key in used)
    return [
        name if counts[name] == 1 or (in_use[name] == 1 and key in used) else f"{name} (id {key})"
        for name, key in zip(names, ids, strict=True)
    ]


def plain_name(name: Key) -> Key:
    return tidy_name(str(name).casefold().replace("_", " ").replace("-", " "))


def tidy_name(name: str) -> str:
    """Names that look alike are one, whatever their spaces or the encoding of their accents."""
    return " ".join(normalize("NFC", name).split())


def with_model_names(predictions: Predictions, names: Mapping[Key, str]) -> Predictions:
    own = predictions.classes
    ids = [as_number(key) for key in own.ids]
    if own.declared and {*own.names} <= {*names.values()}:
        if [names.get(key, key) for key in ids] == list(own.names):
            return predictions
        return predictions.noting(
            "The predictions name their own classes, so --pred-names was not used."
        )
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


class UnknownRenameError(InputError):
    """Its `names` may still be classes of another model that is scored with the same options."""

    names: Sequence[str] = ()


def renamed(
    truth: GroundTruth, predictions: Predictions, renames: Mapping[str, str]
) -> tuple[GroundTruth, Predictions]:
    """For joined tables. Classes that end with one name are pooled."""
    old = truth.classes
    if unknown := [name for name in renames if name not in old.names]:
        error = UnknownRenameError(
            f"--rename: there is no class {quoted(unknown[0])} among {listed(old.names, 20)}."
        )
        error.names = unknown
        raise error
    new = Labels.of([str(renames.get(name, name)) for name in old.names])
    firsts = np.unique(new.codes, return_index=True)[1].tolist()
    return regrouped(truth, predictions, new.codes, replace(old.chosen(firsts), names=new.values))
