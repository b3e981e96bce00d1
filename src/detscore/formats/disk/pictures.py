"""Finds the picture file of each image."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from detscore.formats.disk.files import FilePath
from detscore.formats.disk.folders import entries, files_under, split_of
from detscore.formats.joining.file_names import is_picture, without_extension
from detscore.tables.catalogs import Images, Key
from detscore.tables.detections import GroundTruth
from detscore.tables.errors import InputError, listed

PICTURE_FOLDERS = ("images", "JPEGImages", "images-optional", "img", "imgs")


def picture_paths(truth: GroundTruth, images: FilePath | None = None) -> list[str | None]:
    """The picture of each of `truth.images`, or None where there is none.

    They are sought in the folder `images`, or else where the labels' format keeps them.
    """
    if images is not None:
        return found_pictures(truth.images, [folder_of(truth, images)])
    beside = [] if truth.images.folders else folders_beside(Path(truth.source.name))
    return found_pictures(truth.images, truth.images.folders or beside)


def folder_of(truth: GroundTruth, images: FilePath) -> str:
    names = zip(truth.images.file_names, truth.images.keys, strict=True)
    labels = Path(truth.source.name, truth.source.format.partition(", split ")[2])
    return given_folder(images, (name or key for name, key in names), labels)


def given_folder(images: FilePath, names: Iterable[Key], labels: Path) -> str:
    """`images`, or else the one folder below it that has these pictures and is no other split's."""
    top = Path(images).absolute()
    if not top.is_dir():
        raise InputError(f"--images must be a folder, and {os.fsdecode(images)} is not one.")
    files, folders = entries(top)
    if not folders:
        return str(top)
    stems = {*map(without_extension, names)}
    counts = _holders(files, stems) or _holders(files_under(top), stems)
    own = {*map(split_of, (*labels.parts[-2:], labels.stem.rpartition("_")[2]))} - {None}
    places = [at for at in counts if not own or {*map(split_of, at)} <= {None, *own}]
    if () in places:
        return str(top)
    whole = [at for at in places if counts[at] == len(stems)]
    if len(whole) > 1:
        raise InputError(
            f"{os.fsdecode(images)} has the labels' pictures in several folders "
            f"({listed(['/'.join(at) for at in whole])}). Give one of them with --images."
        )
    fitting = whole or places
    return str(top.joinpath(*fitting[0]) if len(fitting) == 1 else top)


def _holders(files: list[str], stems: set[str]) -> Counter[tuple[str, ...]]:
    """How many of `stems`, which may hold folders of their own, lead to a picture from a folder."""
    paths = sorted({without_extension(file) for file in files if is_picture(file)})
    return Counter(
        tuple(parts[:depth])
        for parts in (path.split("/") for path in paths)
        for depth in range(len(parts))
        if "/".join(parts[depth:]) in stems
    )


def found_pictures(images: Images, folders: Sequence[str]) -> list[str | None]:
    """Each folder is listed once. Its subfolders may hold other splits, so are not searched."""

    @cache
    def files_in(folder: str) -> set[str]:
        return set(entries(folder)[0])

    @cache
    def by_stem(folder: str) -> dict[str, str]:
        return {
            without_extension(file): file for file in sorted(files_in(folder)) if is_picture(file)
        }

    def find(name: str, folder: str) -> str | None:
        inner, _, base = name.replace("\\", "/").rpartition("/")
        for place in (str(Path(folder, inner)), folder) if inner else (folder,):
            is_there = base in files_in(place) and is_picture(base)
            if file := base if is_there else by_stem(place).get(without_extension(base)):
                return f"{place}{os.sep}{file}"
        return None

    def find_anywhere(key: Key, name: str | None) -> str | None:
        # A label file may state another picture's name than its own, as after renaming.
        is_stale = not (images.has_ids or (name or "").startswith(f"{key}."))
        for wanted in (str(key), name) if is_stale or not name else (name,):
            for folder in folders:
                if path := wanted and find(wanted, folder):
                    return path
        return None

    return list(map(find_anywhere, images.keys, images.file_names))


def swapped(path: Path, old: str, new: str) -> Path | None:
    """The path with its last part that is `old` made `new`: YOLO's way from images to labels."""
    parts = list(path.parts)
    places = [at for at, part in enumerate(parts) if part.lower() == old]
    if not places:
        return None
    was = parts[places[-1]]
    parts[places[-1]] = new.capitalize() if was.istitle() else new
    return Path(*parts)


def folders_beside(labels: Path) -> list[str]:
    """Where data sets keep the pictures of a label file or folder, but never another split's."""
    labels = labels.absolute()
    if labels.is_dir():
        twin = swapped(labels, "labels", "images")
        folders = [twin, labels] if twin else [labels]
        if not split_of(labels.name):
            folders += [labels.parent / name for name in PICTURE_FOLDERS]
    elif labels.is_file():
        split = labels.stem.rpartition("_")[2]  # As in instances_val2017.json.
        homes = [labels.parent, labels.parent.parent][: 1 if split_of(labels.parent.name) else 2]
        roots = [root for home in homes for root in (home, *(home / n for n in PICTURE_FOLDERS))]
        folders = [root / split for root in roots] + [
            root for root in roots if root not in homes[1:]
        ]
    else:
        return []
    return [str(folder) for folder in dict.fromkeys(folders) if folder.is_dir()]
