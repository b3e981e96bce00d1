"""Hands a file or folder to the reader of its format. Each reader is imported when it is needed."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from detscore.formats.building import Draft, predictions_of, truth_of
from detscore.formats.coco.reading import read_coco_predictions, read_coco_truth
from detscore.formats.disk.folders import entries, with_extension
from detscore.formats.locating import IMAGE_LIST, Located, locate
from detscore.formats.options import ReadOptions
from detscore.formats.recognising import COCO, OPEN_IMAGES, TABLE, TEXT, YAML
from detscore.formats.tabular.reading import read_table
from detscore.formats.text.companions import config_beside, take_names
from detscore.formats.text.yolo_config import read_config
from detscore.formats.unused_options import unused_by_coco, unused_split
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError
from detscore.workers import Workers


def read_labels(
    given: Any, shapes: Collection[str], options: ReadOptions, workers: Workers
) -> GroundTruth:
    if not isinstance(given, str | os.PathLike):
        return read_table(GroundTruth, given, (), shapes, options, workers)
    found = locate(Path(given), options.get("gt_format") or "", options, predicted=False)
    if found.format == COCO:
        notes = unused_by_coco(
            str(found.path), {**options, "split": None} if found.split else options
        )
        return read_coco_truth(found.json, shapes, workers).noting(*notes)
    if found.format == TABLE:
        truth = read_table(GroundTruth, found.path, found.paths, shapes, options, workers)
        return truth.noting(*found.notes)
    return truth_of(_draft_labels(found, shapes, options, workers), options)


def read_predictions(
    given: Any,
    shapes: Collection[str],
    truth: GroundTruth | None,
    options: ReadOptions,
    workers: Workers,
) -> Predictions:
    """Only text files need the `truth`, which settles how their bare numbers are read."""
    if not isinstance(given, str | os.PathLike):
        return read_table(Predictions, given, (), shapes, options, workers)
    found = locate(Path(given), options.get("pred_format") or "", options, predicted=True)
    if found.format == COCO:
        return read_coco_predictions(found.json, shapes, workers).noting(*found.notes)
    if found.format == TABLE:
        rows = read_table(Predictions, found.path, found.paths, shapes, options, workers)
        return rows.noting(*found.notes)
    if found.format == YAML:
        raise InputError(
            f"{found.path} describes a data set, not predictions. Give the ground truth first."
        )
    if found.format != TEXT:
        return predictions_of(_read(found, shapes, options, workers, predicted=True))
    from detscore.formats.text.prediction_folders import read_prediction_folder

    assert truth is not None
    draft = read_prediction_folder(found.folder, found.files, shapes, truth, options, workers)
    return predictions_of(draft)


def _draft_labels(
    found: Located, shapes: Collection[str], options: ReadOptions, workers: Workers
) -> Draft:
    path = found.path
    if found.format in (YAML, IMAGE_LIST):
        from detscore.formats.text.yolo_dataset import read_image_list, read_yolo_dataset

        if found.format == YAML:
            return read_yolo_dataset(read_config(path), shapes, options, workers)
        config = config_beside(path.parent, entries(path.parent)[0])
        return read_image_list(path, config, shapes, options, workers)
    if found.format == TEXT:
        from detscore.formats.text.label_folders import read_label_folder

        draft = read_label_folder(found.folder, found.files, shapes, options, workers)
        draft.source.format += f", split {found.split}" if found.split else ""
    else:
        draft = _read(found, shapes, options, workers, predicted=False)
    if ", split " not in draft.source.format:
        draft.notes += unused_split(str(path), options)
    return draft


def _read(
    found: Located,
    shapes: Collection[str],
    options: ReadOptions,
    workers: Workers,
    *,
    predicted: bool,
) -> Draft:
    """The formats that hold labels and predictions alike."""
    name = str(found.path)
    if found.format == "voc":
        from detscore.formats.voc import image_set_in, read_voc

        image_set = found.image_set
        if not (image_set or found.split or predicted):
            image_set = image_set_in(found.folder.absolute().parent, options, by_default=False)
        draft = read_voc(
            found.folder, with_extension(found.files, ".xml") or found.files, image_set, workers
        )
        if not predicted:
            take_names(draft, config_beside(found.folder, found.files))
        return draft
    if found.format == OPEN_IMAGES:
        from detscore.formats.open_images.boxes import read_open_images

        return read_open_images(found.path, options, workers, predicted=predicted)
    if found.format == "labelme":
        from detscore.formats.tools.labelme import read_labelme

        drawing = read_labelme(name, found.folder, found.files)
    elif found.format == "cvat":
        from detscore.formats.tools.cvat import read_cvat

        drawing = read_cvat(name)
    else:
        from detscore.formats.tools.label_studio import read_label_studio

        drawing = read_label_studio(name, predicted=predicted)
    return drawing.draft(shapes, predicted=predicted)
