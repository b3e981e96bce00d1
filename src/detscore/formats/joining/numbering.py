"""Settles what the predictions' class numbers count from, where the two sides' formats differ."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from detscore.formats.joining.evidence import Reading, clear_winner, votes_for
from detscore.formats.joining.keys import as_number, find_keys, look_up, look_up_loosely
from detscore.formats.joining.naming import class_names, plain_name
from detscore.formats.options import ReadOptions
from detscore.tables.arrays import Ints
from detscore.tables.catalogs import Classes, Key
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError, listed, quoted

UNUSED_COCO_IDS = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
COCO_IDS = [key for key in range(1, 91) if key not in UNUSED_COCO_IDS]
FROM_0, FROM_1 = "counting from 0", "counting from 1"


def renumbered(
    truth: GroundTruth,
    predictions: Predictions,
    options: ReadOptions,
    *,
    are_ids: bool,
    may_refuse: bool = True,
) -> Predictions:
    """The predictions, on the labels' images, with the class ids that the labels' list uses.

    `are_ids`: they came as COCO records, not as text, whose numbers are places in a list.
    """
    own = [key for key in map(as_number, predictions.classes.ids) if isinstance(key, int)]
    if predictions.classes.declared or not own or len(own) < len(predictions.classes):
        return predictions
    given = options.get("pred_names")
    names = None if given is None else class_names(given)
    known = truth.classes.ids if names is None else list(names)
    if (first := options.get("pred_first_id")) is not None:
        if first not in (0, 1):
            raise InputError(f"--pred-first-id must be 0 or 1, not {quoted(first)}.")
        places = [key - first for key in own]
        listing = truth.classes.declared or names is not None
        return _with_ids(predictions, _picked(places, known) if listing else places)

    is_yolo = predictions.source.format.startswith("YOLO")
    if not are_ids and names is None and truth.images.has_ids and truth.classes.declared:
        readings: dict[str, list[Key]] = {"the labels' category ids": list(own)}
        readings["places in the labels' list of categories, from 0"] = _picked(own, known)
        readings["one below the labels' category ids"] = [key + 1 for key in own]
    elif are_ids and not truth.images.has_ids and all(isinstance(key, int) for key in known):
        readings = {FROM_0: list(own), FROM_1: [key - 1 for key in own]}
        if len(known) == len(COCO_IDS) or (names is None and not truth.classes.declared):
            readings["COCO's ids, 1 to 90"] = [
                COCO_IDS.index(key) if key in COCO_IDS else -1 for key in own
            ]
    elif not (are_ids or is_yolo) and names is None and truth.classes.declared:
        readings = {"the labels' class numbers": list(own)}
    else:
        return predictions
    if not are_ids and names is None:
        by_name = look_up(map(str, own), truth.classes.names).tolist()
        readings["the labels' class names"] = _picked(by_name, known)
    is_listed = truth.classes.declared or names is not None
    fitting: dict[str, list[Key]] = {}
    for reading, ids in readings.items():
        fits = (find_keys(ids, known) >= 0).all() if is_listed else -1 not in ids
        if fits and ids not in fitting.values():
            fitting[reading] = ids
    if not fitting:
        return predictions

    winner: int | None = 0
    proof = "the only reading that fits them all"
    if len(fitting) > 1:
        rivals = [_reading(predictions, _labels(ids, names, truth)) for ids in fitting.values()]
        votes, _ = votes_for(rivals, truth, predictions.image, predictions.score)
        winner = clear_winner(votes)
        proof = f"as {votes.max():,} of the {votes.sum():,} sampled boxes that can tell show"
    if winner is None:
        if names is not None or not may_refuse:
            return predictions
        raise InputError(
            f"The class numbers of {predictions.source.name} ({listed(sorted(own))}) may be "
            f"{' or '.join(fitting)}, and the boxes do not show which. Say which with "
            "--pred-first-id 0 or 1, or list the model's classes with --pred-names. "
            "Are both from the same split?"
        )
    reading, ids = list(fitting.items())[winner]
    if ids == own and not (may_refuse and (are_ids or len(fitting) > 1)):
        return predictions
    return _with_ids(predictions, ids).noting(
        f"The predictions' class numbers were read as {reading}, {proof}."
    )


def _picked(places: list[int], ids: Sequence[Key]) -> list[Key]:
    return [ids[place] if 0 <= place < len(ids) else -1 for place in places]


def _labels(ids: list[Key], names: Mapping[Key, str] | None, truth: GroundTruth) -> Ints:
    if names is None:
        return find_keys(ids, truth.classes.ids)
    return look_up_loosely([names[key] for key in ids], truth.classes.names, plain_name)


def _reading(predictions: Predictions, labels: Ints) -> Reading:
    return lambda rows: (predictions.boxes_xywh[rows], labels[predictions.label[rows]])


def _with_ids(predictions: Predictions, ids: Sequence[Key]) -> Predictions:
    predictions.refuse(
        np.array([key == -1 for key in ids])[predictions.label],
        "has a class number outside the list of classes, counting from --pred-first-id.",
    )
    return replace(predictions, classes=Classes.of_ids(ids))
