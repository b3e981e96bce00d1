"""Follows a YOLO data.yaml, or a list of images, to the label files of one split."""

import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from detscore.formats.building import Draft
from detscore.formats.disk.files import read_lines
from detscore.formats.disk.folders import chosen_split, files_under, given_split, paths_in, split_of
from detscore.formats.disk.listed_sizes import listed_sizes
from detscore.formats.disk.pictures import given_folder, swapped
from detscore.formats.joining.file_names import is_picture, without_extension
from detscore.formats.joining.naming import class_names
from detscore.formats.joining.units import sizes_by_name
from detscore.formats.options import ReadOptions
from detscore.formats.text.companions import row_files
from detscore.formats.text.label_folders import given_pictures, with_backgrounds
from detscore.formats.text.per_image import ImageFiles
from detscore.formats.text.per_image_labels import read_labels
from detscore.formats.text.splitting import read_rows
from detscore.formats.text.yolo_config import YoloConfig
from detscore.tables.catalogs import Images
from detscore.tables.errors import InputError, counted, quoted
from detscore.workers import Workers


class Group(NamedTuple):
    """Images that share a folder, and the folder of their labels."""

    pictures: Path
    labels: Path
    listed: list[str] | None = None
    """The pictures that a list names, if not all in the folder."""


def read_yolo_dataset(
    config: YoloConfig, shapes: Collection[str], options: ReadOptions, workers: Workers
) -> Draft:
    split = given_split(options)
    if split and split not in config.keys and Path(split).is_file():
        groups = list(_listed_groups(Path(split), config))
    else:
        splits = [
            key for key, value in config.keys.items() if value and (split_of(key) or key == split)
        ]
        if not splits:
            raise InputError(f"{config.path} names no split: it needs a key such as `val`.")
        split = chosen_split(splits, options, config.path)
        value = config.keys[split]
        places = value if isinstance(value, list) else [value]
        if not all(isinstance(place, str) for place in places):
            raise InputError(f"{config.path}: `{split}` must be a path, or a list of paths.")
        groups = [group for place in places for group in _groups(place, config)]
    draft = _read_groups(groups, config, f", split {split}", shapes, options, workers)
    if sizes := config.keys.get("image_sizes"):  # `convert` writes it in place of the pictures.
        images = replace(Images.of_keys(draft.image.values), has_ids=False)
        draft.sizes = sizes_by_name(images, *listed_sizes(config.path.parent / str(sizes)))
    return draft


def read_image_list(
    path: Path, config: YoloConfig, shapes: Collection[str], options: ReadOptions, workers: Workers
) -> Draft:
    draft = _read_groups(list(_listed_groups(path, config)), config, "", shapes, options, workers)
    draft.source.name = str(path)
    return draft


def _read_groups(
    groups: list[Group],
    config: YoloConfig,
    split: str,
    shapes: Collection[str],
    options: ReadOptions,
    workers: Workers,
) -> Draft:
    root = Path(os.path.commonpath([group.pictures.absolute() for group in groups]))
    paths, labelled, unlabelled, orphans = _paired(groups, root, options)
    if not paths:
        raise InputError(
            f"{config.path}{split}: there is no label file for its images in {groups[0].labels}."
        )
    images = labelled + unlabelled
    if all(group.listed is None for group in groups):
        images = with_backgrounds([without_extension(name) for name in labelled], images, options)
    stated = (options.get("gt_format") or "yolo").lower()
    names = config.names if (listed := options.get("names")) is None else class_names(listed)
    found = ImageFiles(str(config.path), read_rows(paths, workers), images, stated)
    draft = read_labels(found, shapes, {*(names or {}).values()}, config.skeleton)
    draft.source.format += split
    draft.names, draft.class_facts = config.names, config.class_facts
    draft.folders = [str(root)]
    if orphans:
        draft.notes.append(
            f"{counted(len(orphans), 'label file')} left out for want of a picture in the split. "
            f"First: {orphans[0]}."
        )
    return draft


class _Pairing(NamedTuple):
    paths: list[str]
    """The label file of each of the `labelled` images."""
    labelled: list[str]
    unlabelled: list[str]
    orphans: list[str]
    """Label files whose picture is missing, though others are there."""


def _paired(groups: list[Group], root: Path, options: ReadOptions) -> _Pairing:
    """Images are named by their paths from `root`."""
    pairing, given = _Pairing([], [], [], []), options.get("images")
    seen: set[str] = set()
    for group in groups:
        inner = group.pictures.absolute().relative_to(root).as_posix()
        prefix = "" if inner == "." else f"{inner}/"
        names = row_files(group.labels, files_under(group.labels))
        files = dict(zip((name[:-4] for name in names), paths_in(group.labels, names), strict=True))
        pictures = group.listed
        if pictures is None:
            home = given and given_folder(given, files, group.labels)
            listing = given_pictures(str(home), files) if home else files_under(group.pictures)
            pictures = list(filter(is_picture, listing))
        # A split's folders and lists may overlap, and an image counts once.
        if len(groups) > 1:
            pictures = [name for name in pictures if prefix + without_extension(name) not in seen]
            files = {stem: path for stem, path in files.items() if prefix + stem not in seen}
            taken = [*map(without_extension, pictures), *(files if group.listed is None else ())]
            seen.update(prefix + stem for stem in taken)
        for picture in pictures:
            if path := files.pop(without_extension(picture), None):
                pairing.paths.append(path)
            (pairing.labelled if path else pairing.unlabelled).append(prefix + picture)
        if group.listed is not None:
            continue
        if pictures and options.get("image_sizes") is None and given is None:
            pairing.orphans.extend(files.values())
        else:
            pairing.paths.extend(files.values())
            pairing.labelled.extend(prefix + stem for stem in files)
    return pairing


def _groups(place: str, config: YoloConfig) -> Iterator[Group]:
    for path in _readings(place, config):
        if path.is_file():
            yield from _listed_groups(path, config)
            return
        if group := _group_at(path):
            yield group
            return
    raise InputError(
        f"{config.path} names {quoted(place)}, but neither it nor its labels are there. "
        "Correct `path`, or give the folder of labels itself."
    )


def _group_at(pictures: Path) -> Group | None:
    if (pictures / "labels").is_dir() and pictures.name.lower() != "images":
        return Group(pictures / "images", pictures / "labels")
    labels = swapped(pictures, "images", "labels") or swapped(pictures, "jpegimages", "labels")
    if labels and labels.is_dir():
        return Group(pictures, labels)
    return Group(pictures, pictures) if pictures.is_dir() else None


def _readings(place: str, config: YoloConfig) -> Iterator[Path]:
    """Where a path of the data.yaml may lead, the likeliest first.

    Data sets are moved, and Roboflow writes ../valid for the folder beside the file. So the ends
    of the path are tried too, but never less of it than names the split.
    """
    home = config.path.parent
    path = Path(place.replace("\\", "/")).expanduser()
    root = Path(str(config.keys.get("path") or "").replace("\\", "/")).expanduser()
    if path.parts[:1] == ("..",) and "roboflow" in config.keys:
        yield home.joinpath(*path.parts[1:])
    yield from (Path(os.path.normpath(base / path)) for base in (home / root, home))
    if root.parts:
        bases = (
            root,
            home / root.name,
            home / "datasets" / root.name,
            home.parent / "datasets" / root.name,
        )
        yield from (base / path for base in bases)
    parts = path.parts
    splits = [at for at, part in enumerate(parts) if split_of(Path(part).stem)]
    for first in range(1, (splits[-1] if splits else len(parts) - 2) + 1):
        yield home.joinpath(*parts[first:])


def _listed_groups(path: Path, config: YoloConfig) -> Iterator[Group]:
    by_folder: dict[str, dict[str, None]] = {}
    for line in read_lines(path):
        folder, _, picture = line.replace("\\", "/").rpartition("/")
        by_folder.setdefault(folder, {})[picture] = None
    if not by_folder:
        raise InputError(f"{path} lists no images.")
    for folder, pictures in by_folder.items():
        parts = Path(folder).parts
        ends = (path.parent.joinpath(*parts[first:]) for first in range(1, len(parts)))
        places = (path.parent / folder, *_readings(folder, config), Path(folder), *ends)
        group = next(filter(None, map(_group_at, places)), None)
        if group is None:
            raise InputError(f"{path} lists images in {quoted(folder)}, but no labels are there.")
        yield group._replace(listed=list(pictures))
