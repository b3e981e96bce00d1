"""Hands a file or folder to the reader of its format. Each reader is imported when it is needed."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from detscore.formats.building import Draft, predictions_of, truth_of
from detscore.formats.coco.reading import read_coco_predictions, read_coco_truth
from detscore.formats.file_names import find_files, is_picture
from detscore.formats.files import FilePath, read_head
from detscore.formats.folders import (
    chosen_split,
    entries,
    files_under,
    given_split,
    named,
    paths_in,
    split_of,
    with_extension,
)
from detscore.formats.options import ReadOptions
from detscore.formats.recognising import COCO, FOLDER, TEXT, TEXT_FORMATS, YAML, format_of
from detscore.formats.text import label_folders, per_class, per_image, yolo_dataset
from detscore.formats.text.rows import read_rows
from detscore.formats.yolo_config import config_in, read_config
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError, listed
from detscore.workers import Workers

LABEL_FOLDERS = ("labels", "labelTxt", "Annotations", "obj_train_data", "ground-truth")


class Located(NamedTuple):
    """One file, or the files of one kind in a folder."""

    format: str
    path: Path
    files: list[str]
    """All that is under `folder`, where `path` is one; or else just the file."""
    split: str = ""
    """The folder or image list by which a split was chosen."""

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent


def locate(path: Path, stated: str, options: ReadOptions, *, predicted: bool) -> Located:
    """Goes down from the root of a data set or a run to the files themselves."""
    if (format := format_of(path, stated)) != FOLDER:
        return Located(format, path, [path.name])
    files, folders = entries(path)
    if predicted and (file := named(files, "predictions.json")):
        return locate(path / file, stated, options, predicted=True)
    inner = named(folders, *LABEL_FOLDERS)
    splits = [folder for folder in folders if split_of(folder)]
    if folders and not predicted and not stated.startswith("voc"):
        config = config_in(path, files)
        if config and any(map(split_of, config.keys)):
            return Located(YAML, config.path, [])
    if inner:
        found = locate(path / inner, stated, options, predicted=predicted)
        if found.format == "voc" and not found.split:
            from detscore.formats.voc import image_set_in

            return found._replace(split=str(image_set_in(path, options, by_default=True) or ""))
        return found
    if splits and not with_extension(files, ".xml") and not label_folders.row_files(path, files):
        split = chosen_split(splits, options, path)
        return locate(path / split, stated, options, predicted=predicted)._replace(split=split)
    if folders:
        files = files_under(path)
    kinds = {
        TEXT: label_folders.row_files(path, files),
        "voc": with_extension(files, ".xml"),
        "labelme": with_extension(files, ".json"),
        "openimages": with_extension(files, ".csv"),
    }
    is_text = (
        stated in TEXT_FORMATS or "," in stated or (predicted and stated == "voc" and kinds[TEXT])
    )
    format = (
        TEXT
        if is_text
        else stated
        if stated in kinds
        else max(kinds, key=lambda kind: len(kinds[kind]))
    )
    if not kinds[format] and (files or not predicted):
        raise InputError(
            f"{path} holds no {'predictions' if predicted else 'labels'}: it has no .txt, .xml, "
            ".json or .csv files."
        )
    if format == TEXT:
        return Located(TEXT, path, files)
    first = path / kinds[format][0]
    if format_of(first, stated) == format and format != "openimages":
        return Located(format, path, files if format == "voc" else kinds[format])
    if len(kinds[format]) > 1:
        raise InputError(
            f"{path} holds several files ({listed(kinds[format])}). Give the one to read."
        )
    return locate(first, stated, options, predicted=predicted)


def read_labels(
    given: FilePath, shapes: Collection[str], options: ReadOptions, workers: Workers
) -> GroundTruth:
    found = locate(Path(given), options.get("gt_format") or "", options, predicted=False)
    if found.format == COCO:
        return read_coco_truth(found.path, shapes, workers)
    return truth_of(_draft_labels(found, shapes, options, workers), options)


def read_predictions(
    given: FilePath,
    shapes: Collection[str],
    truth: GroundTruth,
    options: ReadOptions,
    workers: Workers,
) -> Predictions:
    found = locate(Path(given), options.get("pred_format") or "", options, predicted=True)
    if found.format == COCO:
        return read_coco_predictions(found.path, shapes, workers)
    return predictions_of(_draft_predictions(found, shapes, truth, options, workers))


def _draft_labels(
    found: Located, shapes: Collection[str], options: ReadOptions, workers: Workers
) -> Draft:
    path = found.path
    if found.format == YAML:
        return yolo_dataset.read_yolo_dataset(read_config(path), shapes, options, workers)
    if (
        found.format == TEXT
        and path.is_file()
        and not label_folders.FOUR_NUMBERS.search(head := read_head(path))
    ):
        if is_picture(head.strip().partition("\n")[0].strip()) and "ImageSets" not in path.parts:
            config = label_folders.config_beside(path.parent, entries(path.parent)[0])
            return yolo_dataset.read_image_list(path, config, shapes, options, workers)
        found = _listed_voc(path)
    if found.format == TEXT:
        draft = label_folders.read_label_folder(found.folder, found.files, shapes, options, workers)
        draft.source.format += f", split {found.split}" if found.split else ""
    else:
        draft = _read(found, shapes, options, workers, predicted=False)
    split = given_split(options)
    if split and ", split " not in draft.source.format:
        parts = path.absolute().parts[-2:]
        if split not in parts and (split_of(split) or split) not in map(split_of, parts):
            draft.notes.append(f"--split has no effect, since {path} has no splits.")
    return draft


def _draft_predictions(
    found: Located,
    shapes: Collection[str],
    truth: GroundTruth,
    options: ReadOptions,
    workers: Workers,
) -> Draft:
    if found.format == YAML:
        raise InputError(
            f"{found.path} describes a data set, not predictions. Give the ground truth first."
        )
    if found.format != TEXT:
        return _read(found, shapes, options, workers, predicted=True)
    name, folder, stated = str(found.path), found.folder, options.get("pred_format") or ""
    files = label_folders.row_files(folder, found.files)
    stems = [file[:-4] for file in files]
    by_class = [file for file in files if per_class.RESULT_FILE.fullmatch(file)]
    if not by_class and (stated in ("voc", "dota") or {*stems} <= {*truth.classes.names}):
        by_class = files
    if by_class and (find_files([file[:-4] for file in by_class], truth.images) < 0).any():
        return per_class.read_class_files(name, paths_in(folder, by_class), workers)
    rows = read_rows(paths_in(folder, files), workers)
    draft = per_image.read_predictions(
        per_image.ImageFiles(name, rows, stems, stated), shapes, truth, options
    )
    if options.get("pred_names") is None and all(
        isinstance(key, int) for key in draft.label.values
    ):
        draft.names = (
            label_folders.class_list_in(folder, found.files)
            if truth.classes.declared or not all(isinstance(key, int) for key in truth.classes.ids)
            else None
        )
    return draft


def _listed_voc(image_set: Path) -> Located:
    for root in list(image_set.absolute().parents)[:3]:
        if inner := named(entries(root)[1], "Annotations"):
            return Located(
                "voc",
                root / inner,
                files_under(root / inner),
                str(image_set),
            )
    raise InputError(
        f"{image_set} holds no labels, and is not a list of images beside their labels."
    )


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

        image_set = Path(found.split) if found.split.lower().endswith(".txt") else None
        if not (found.split or predicted):
            image_set = image_set_in(found.folder.absolute().parent, options, by_default=False)
        draft = read_voc(
            found.folder, with_extension(found.files, ".xml") or found.files, image_set, workers
        )
        if not predicted:
            config = label_folders.config_beside(found.folder, found.files)
            draft.names = label_folders.fitting_names(draft, config.names)
        return draft
    if found.format == "openimages":
        from detscore.formats.open_images import read_open_images

        return read_open_images(found.path, options, predicted=predicted)
    from detscore.formats.tools import cvat, label_studio, labelme

    if found.format == "labelme":
        drawing = labelme.read_labelme(name, found.folder, found.files)
    elif found.format == "cvat":
        drawing = cvat.read_cvat(name)
    else:
        drawing = label_studio.read_label_studio(name, predicted=predicted)
    return drawing.draft(shapes, predicted=predicted)
