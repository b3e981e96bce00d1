"""What lies among and beside label files: class lists, a data.yaml, image lists and notes."""

import re
from pathlib import Path

from detscore.formats.building import Draft
from detscore.formats.disk.files import read_head
from detscore.formats.disk.folders import entries, may_have, named, with_extension
from detscore.formats.joining.naming import class_names
from detscore.formats.text.yolo_config import YoloConfig, config_in

CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "labels.txt")
COMPANIONS = frozenset({
    "classes", "class_names", "class_list", "predefined_classes", "labels", "labelmap", "names",
    "images", "license", "licence", "notes", "train", "val", "valid", "test", "trainval",
})  # fmt: skip
FOUR_NUMBERS = r"([\s,;]+[-+]?[\d.][-+\d.,eE]*){4}"


def holds_rows(path: Path) -> bool:
    return bool(re.search(FOUR_NUMBERS, read_head(path, 400)))


def row_files(folder: Path, files: list[str]) -> list[str]:
    """The text files, less class lists, image lists and notes. An image may be called test.jpg."""
    texts = with_extension(files, ".txt")
    if not may_have(texts, "readme", *(f"{stem}.txt" for stem in COMPANIONS)):
        return texts
    return [file for file in texts if not _is_companion(file) or holds_rows(folder / file)]


def _is_companion(file: str) -> bool:
    stem = file[file.rfind("/") + 1 : -4].lower().lstrip("_")
    return stem in COMPANIONS or stem.startswith("readme")


def class_list_in(folder: Path, files: list[str]) -> YoloConfig | None:
    lists = with_extension(files, ".names")
    file = named(files, *CLASS_LISTS) or (lists[0] if len(lists) == 1 else None)
    if file is None or holds_rows(folder / file):
        return None
    names = class_names(folder / file)
    return YoloConfig(folder / file, {}, names) if names else None


def take_names(draft: Draft, config: YoloConfig) -> None:
    """A list that was merely found beside rows with names of their own must hold them all."""
    names = config.names
    if names and all(isinstance(key, int) or key in names.values() for key in draft.label.values):
        draft.names, draft.source.class_list = names, str(config.path)


def is_labels_folder(folder: Path) -> bool:
    return "labels" in map(str.lower, folder.absolute().parts[-2:])


def config_beside(folder: Path, files: list[str]) -> YoloConfig:
    """In the folder, its parent, or the root above `labels/val` or `valid/labels`."""
    folder = folder.absolute()
    depth = 2 if is_labels_folder(folder) else 1
    places = [(folder, files), *((up, entries(up)[0]) for up in list(folder.parents)[:depth])]
    for place, listing in places:
        if config := config_in(place, listing) or class_list_in(place, listing):
            return config
    return YoloConfig(folder / "data.yaml", {}, None)
