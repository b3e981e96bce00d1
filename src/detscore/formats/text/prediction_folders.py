"""Reads a folder of predictions that has a text file for each image, or for each class."""

from collections.abc import Collection
from pathlib import Path

from detscore.formats.building import Draft
from detscore.formats.disk.folders import paths_in
from detscore.formats.joining.file_names import find_files
from detscore.formats.options import ReadOptions
from detscore.formats.text.companions import class_list_in, row_files, take_names
from detscore.formats.text.per_class import RESULT_FILE, read_class_files
from detscore.formats.text.per_image import ImageFiles
from detscore.formats.text.per_image_predictions import read_predictions
from detscore.formats.text.splitting import read_rows
from detscore.tables.catalogs import Images
from detscore.tables.detections import GroundTruth
from detscore.workers import Workers


def read_prediction_folder(
    folder: Path,
    files: list[str],
    shapes: Collection[str],
    truth: GroundTruth,
    options: ReadOptions,
    workers: Workers,
) -> Draft:
    stated, texts = options.get("pred_format") or "", row_files(folder, files)
    stems = [file[:-4] for file in texts]
    by_class = list(filter(RESULT_FILE.fullmatch, texts))
    like_classes = 2 * len({*stems} & {*truth.classes.names}) > len(stems)
    # Images may be numbered as classes are.
    are_classes = like_classes and (find_files(stems, truth.images) < 0).all()
    if not by_class and (stated in ("voc", "dota") or are_classes):
        by_class = texts
    if by_class and not _are_images([file[:-4] for file in by_class], truth.images):
        return read_class_files(
            str(folder), paths_in(folder, by_class), truth.classes.names, workers
        )
    found = ImageFiles(str(folder), read_rows(paths_in(folder, texts), workers), stems, stated)
    draft = read_predictions(found, shapes, truth, options)
    is_numbered = all(isinstance(key, int) for key in draft.label.values)
    has_names = truth.classes.declared or any(isinstance(key, str) for key in truth.classes.ids)
    needs_names = is_numbered and has_names and options.get("pred_names") is None
    if needs_names and (config := class_list_in(folder, files)):
        take_names(draft, config)
    return draft


def _are_images(stems: list[str], images: Images) -> bool:
    # Seeking a name that is not there is slow: every loose spelling of every image is tried.
    first = stems[0].rpartition("/")[2]
    is_plain = first.isascii() and not first.isdigit()
    if is_plain and first not in " ".join(map(str, (*images.keys, *images.file_names))):
        return False
    return bool((find_files(stems, images) >= 0).all())
