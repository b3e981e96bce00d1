"""Reads a folder of text files, with the class list and the pictures that lie beside it."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from detscore.formats.building import Draft
from detscore.formats.disk.folders import entries, files_under, paths_in
from detscore.formats.disk.pictures import folders_beside, given_folder, swapped
from detscore.formats.joining.file_names import find_names, is_picture, without_extension
from detscore.formats.joining.keys import UNKNOWN
from detscore.formats.joining.naming import class_names
from detscore.formats.options import ReadOptions
from detscore.formats.text.companions import config_beside, is_labels_folder, row_files, take_names
from detscore.formats.text.dota import is_dota, read_dota
from detscore.formats.text.per_image import ImageFiles
from detscore.formats.text.per_image_labels import read_labels
from detscore.formats.text.splitting import read_rows
from detscore.tables.errors import InputError
from detscore.workers import Workers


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
        found = found._replace(in_data_set=bool(config.names) or is_labels_folder(folder))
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
    from detscore.formats.disk.listed_sizes import listed_sizes

    names = listed_sizes(sizes)[0]
    return images + [names[at] for at in np.flatnonzero(find_names(names, images) == UNKNOWN)]
