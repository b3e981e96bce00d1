"""Reads a folder of text files, with the class list and the pictures that lie beside it."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np

from detscore.formats.building import Draft
from detscore.formats.disk.files import read_head
from detscore.formats.disk.folders import entries, files_under, named, paths_in, with_extension
from detscore.formats.disk.pictures import folders_beside, given_folder, swapped
from detscore.formats.joining.file_names import find_names, is_picture, without_extension
from detscore.formats.joining.keys import UNKNOWN
from detscore.formats.joining.naming import class_names
from detscore.formats.options import ReadOptions
from detscore.formats.text.dota import is_dota, read_dota
from detscore.formats.text.per_image import ImageFiles, read_labels
from detscore.formats.text.rows import read_rows
from detscore.formats.text.yolo_config import YoloConfig, config_in
from detscore.tables.errors import InputError
from detscore.workers import Workers

CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "labels.txt")
COMPANION = re.compile(
    r"(.*/)?(_?(predefined_)?class(es|_names|_list)|label(s|map)|names|images|readme.*|licen[cs]e|"
    r"notes|train|val|valid|test|trainval)\.txt",
    re.IGNORECASE,
)
FOUR_NUMBERS = re.compile(r"([\s,;]+[-+]?[\d.][-+\d.,eE]*){4}")


def holds_rows(path: Path) -> bool:
    return bool(FOUR_NUMBERS.search(read_head(path, 400)))


def row_files(folder: Path, files: list[str]) -> list[str]:
    """The text files, less class lists, image lists and notes. An image may be called test.jpg."""
    return [
        file
        for file in with_extension(files, ".txt")
        if not COMPANION.fullmatch(file) or holds_rows(folder / file)
    ]


def class_list_in(folder: Path, files: list[str]) -> YoloConfig | None:
    lists = with_extension(files, ".names")
    file = named(files, *CLASS_LISTS) or (lists[0] if len(lists) == 1 else None)
    if file is None or holds_rows(folder / file):
        return None
    names = class_names(folder / file)
    return YoloConfig(folder / file, {}, names) if names else None


def read_label_folder(
    folder: Path, files: list[str], shapes: Collection[str], options: ReadOptions, workers: Workers
) -> Draft:
    labels = row_files(folder, files)
    stems = [file[:-4] for file in labels]
    if (given := options.get("images")) is not None:
        folders = [given_folder(given, stems, folder)]
        pictures = given_pictures(folders[0], labels)
    else:
        folders = folders_beside(folder)
        twin = swapped(folder.absolute(), "labels", "images")
        others = [each for each in map(Path, folders) if each not in (twin, folder.absolute())]
        pictures = files_under(twin) if twin else entries(others[0])[0] if others else []
        pictures += files
    images = with_backgrounds(stems, list(filter(is_picture, pictures)), options)
    rows = read_rows(paths_in(folder, labels), workers)
    found = ImageFiles(str(folder), rows, images, (options.get("gt_format") or "").lower())
    if found.stated == "dota" or (not found.stated and is_dota(rows)):
        draft = read_dota(found)
    else:
        config = config_beside(folder, files)
        given_names = options.get("names")
        names = config.names if given_names is None else class_names(given_names)
        found = found._replace(in_data_set=bool(config.names) or _is_labels(folder))
        skeleton = config.skeleton
        try:
            draft = read_labels(found, shapes, set((names or {}).values()), skeleton)
        except InputError as error:
            if not skeleton:
                raise
            raise InputError(f"{error} The kpt_shape is from {config.path}.") from None
        draft.class_facts = config.class_facts
        if given_names is None:
            take_names(draft, config)
    draft.folders = folders
    return draft


def given_pictures(images: str, labels: Collection[str]) -> list[str]:
    """Subfolders may hold other splits, so are listed only if the labels have some too."""
    folder = Path(images)
    return files_under(folder) if any("/" in file for file in labels) else entries(folder)[0]


def with_backgrounds(stems: list[str], pictures: list[str], options: ReadOptions) -> list[str]:
    """The labelled images, by their pictures' names where known, and then those without labels."""
    by_stem = {without_extension(picture): picture for picture in pictures}
    images = [by_stem.pop(stem, stem) for stem in stems] + list(by_stem.values())
    if (sizes := options.get("image_sizes")) is None:
        return images
    from detscore.formats.disk.picture_sizes import listed_sizes

    names = listed_sizes(sizes)[0]
    return images + [names[at] for at in np.flatnonzero(find_names(names, images) == UNKNOWN)]


def take_names(draft: Draft, config: YoloConfig) -> None:
    """A list that was merely found beside rows with names of their own must hold them all."""
    names = config.names
    if names and all(isinstance(key, int) or key in names.values() for key in draft.label.values):
        draft.names, draft.source.class_list = names, str(config.path)


def _is_labels(folder: Path) -> bool:
    return "labels" in map(str.lower, folder.absolute().parts[-2:])


def config_beside(folder: Path, files: list[str]) -> YoloConfig:
    """In the folder, its parent, or the root above `labels/val` or `valid/labels`."""
    folder = folder.absolute()
    depth = 2 if _is_labels(folder) else 1
    places = [(folder, files), *((up, entries(up)[0]) for up in list(folder.parents)[:depth])]
    for place, listing in places:
        if config := config_in(place, listing) or class_list_in(place, listing):
            return config
    return YoloConfig(folder / "data.yaml", {}, None)
