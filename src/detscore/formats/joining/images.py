"""Points predictions at the ground truth's images, by id or by file name."""

from dataclasses import replace

import numpy as np

from detscore.formats.joining.file_names import find_files
from detscore.formats.joining.keys import AMBIGUOUS, find_keys
from detscore.tables.arrays import Ints, recoded
from detscore.tables.catalogs import Images, Key
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError, counted, listed, quoted


def on_labelled_images(truth: GroundTruth, predictions: Predictions) -> Predictions:
    own, known = predictions.images, truth.images
    found, shown, note = find_images(own, known)
    image = recoded(predictions.image, found)
    if (found < 0).any() and (image < 0).any():
        row = int((image < 0).argmax())
        unknown = len({*predictions.image[image < 0].tolist()})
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


def find_images(own: Images, known: Images) -> tuple[Ints, list[Key | None], str]:
    """The place of each in `known`, the id or name that it was sought by, and any note on how."""
    are_same = own.keys == known.keys  # As is usual, and far quicker to see.
    found = np.arange(len(own), dtype=np.int32) if are_same else find_keys(own.keys, known.keys)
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


def _refuse_twins(predictions: Predictions, found: Ints) -> None:
    """Two names for one image, as when a folder holds the files of two runs."""
    shared = np.flatnonzero(np.bincount(found[found >= 0]) > 1)
    if len(shared):
        names = [predictions.images.keys[at] for at in np.flatnonzero(found == shared[0]).tolist()]
        raise InputError(
            f"{predictions.source.name} has predictions for {listed(names)}, which all fit one "
            "image of the ground truth. Give the predictions of one run and one split."
        )
