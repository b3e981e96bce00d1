"""Goes down from the folder of a data set or a run to the files that are to be read."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from detscore.formats.coco.reading import JsonShards
from detscore.formats.disk.files import is_glob, read_head
from detscore.formats.disk.folders import (
    chosen_split,
    entries,
    files_under,
    named,
    split_of,
    with_extension,
)
from detscore.formats.disk.shards import (
    check_one_input,
    kind_of,
    several_files,
    shard_names,
    shard_paths,
)
from detscore.formats.joining.file_names import is_picture
from detscore.formats.options import ReadOptions
from detscore.formats.recognising import (
    COCO,
    FOLDER,
    OPEN_IMAGES,
    TABLE,
    TABLE_FORMATS,
    TEXT,
    TEXT_FORMATS,
    YAML,
    format_of,
    is_layout,
)
from detscore.formats.text.companions import holds_rows, row_files
from detscore.formats.text.yolo_config import config_in
from detscore.tables.errors import InputError, listed

LABEL_FOLDERS = ("labels", "labelTxt", "Annotations", "ground-truth")
CVAT_SPLIT = "(?i)obj_(.+)_data"
DETECTRON2_RESULTS = ("coco_instances_results.json", "lvis_instances_results.json")
JSON_SAMPLE = 15
IMAGE_LIST = "image list"


class Located(NamedTuple):
    format: str
    path: Path
    files: list[str]
    """What is under `path` if that is a folder, and otherwise just its own name."""
    split: str = ""
    """The folder by which a split was chosen."""
    image_set: Path | None = None
    """The list by which one was."""
    shards: Sequence[str] = ()
    """The tables or COCO files that make one input, if there are several."""
    notes: Sequence[str] = ()

    @property
    def paths(self) -> Sequence[str]:
        return self.shards or [str(self.path)]

    @property
    def json(self) -> Path | JsonShards:
        return JsonShards(str(self.path), self.shards) if self.shards else self.path

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent


def locate(path: Path, stated: str, options: ReadOptions, *, predicted: bool) -> Located:
    if (format := format_of(path, stated)) != FOLDER:
        is_list = format == TEXT and not predicted and not holds_rows(path)
        return _listed(path) if is_list else Located(format, path, [path.name])
    if is_glob(path):
        return _sharded(path, shard_paths(path), stated)
    files, folders = entries(path)
    if predicted and (file := _run_output(path, files, folders)):
        return locate(path / file, stated, options, predicted=True)
    config = config_in(path, files) if folders and not predicted and stated != "voc" else None
    if config and any(map(split_of, config.keys)):
        return Located(YAML, config.path, [])
    if inner := named(folders, *LABEL_FOLDERS):
        found = locate(path / inner, stated, options, predicted=predicted)
        if found.format != "voc" or found.split:
            return found
        from detscore.formats.voc import image_set_in

        return found._replace(image_set=image_set_in(path, options, by_default=True))
    splits = {match[1]: name for name in folders if (match := re.fullmatch(CVAT_SPLIT, name))}
    plain = {folder: folder for folder in folders if split_of(folder)}
    if plain and not (splits or with_extension(files, ".xml") or row_files(path, files)):
        splits = plain
    if splits:
        split = chosen_split(list(splits), options, path)
        found = locate(path / splits[split], stated, options, predicted=predicted)
        return found._replace(split=split)
    files = files_under(path) if folders else files
    if folders and not predicted and (inner := _data_set_in(path, files)):
        return locate(path / inner, stated, options, predicted=False)
    return _commonest(path, files, stated, predicted=predicted)


def _run_output(folder: Path, files: list[str], folders: list[str]) -> str | None:
    """The predictions in the folder of an Ultralytics or a Detectron2 run."""
    if file := named(files, "predictions.json", *DETECTRON2_RESULTS):
        return file
    if "inference" not in (*folders, folder.name):
        return None
    results = [file for file in files_under(folder) if file.endswith(DETECTRON2_RESULTS)]
    if len(results) > 1:
        raise several_files(folder, results)
    return results[0] if results else None


def _data_set_in(folder: Path, files: list[str]) -> str | None:
    """A subfolder with splits of its own, such as VOCdevkit's VOC2007. They are never pooled."""
    places = {file.rpartition("/")[0] for file in files if not is_picture(file)}
    inner = {part for place in places for part in place.split("/")[1:]}
    if "ImageSets" not in inner and not any(map(split_of, inner)):
        return None
    labels = row_files(folder, files) + with_extension(files, ".xml") + shard_names(files)
    roots = sorted({file.partition("/")[0] for file in labels if "/" in file})
    if not all("/" in file for file in labels) or not roots:
        return None
    if len(roots) > 1:
        raise InputError(f"{folder} holds several data sets ({listed(roots)}). Give one of them.")
    return roots[0]


def _commonest(folder: Path, files: list[str], stated: str, *, predicted: bool) -> Located:
    """The files of the stated format, or else of the kind that the folder has most of."""
    kinds = {
        TEXT: row_files(folder, files),
        "voc": with_extension(files, ".xml"),
        "labelme": with_extension(files, ".json"),
        TABLE: shard_names(files),
    }
    if is_labelme := _are_labelme(folder, kinds["labelme"], stated):
        del kinds[TABLE]
    elif kinds[TABLE]:
        del kinds["labelme"]
    format = stated if stated in kinds else max(kinds, key=lambda kind: len(kinds[kind]))
    if (
        stated in TEXT_FORMATS
        or is_layout(stated)
        or (predicted and stated == "voc" and kinds[TEXT])
    ):
        format = TEXT
    elif stated in (COCO, OPEN_IMAGES, *TABLE_FORMATS) and kinds.get(TABLE):
        format = TABLE
    chosen = kinds[format]
    # A model that found nothing may leave an empty folder.
    if not chosen and (files or not predicted):
        lack = f"no {stated} files" if stated else "none as .txt, .xml, .json, .csv or .parquet"
        raise InputError(
            f"{folder} holds no {'predictions' if predicted else 'labels'}: it has {lack}."
        )
    if format == TEXT:
        return Located(TEXT, folder, files)
    if format == TABLE:
        found = _sharded(folder, shard_paths(folder), stated)
        is_strict = found.format == COCO and not predicted
        return found._replace(notes=check_one_input(folder, found.paths, must_be_alike=is_strict))
    first = format if is_labelme and format == "labelme" else format_of(folder / chosen[0], stated)
    if first == format:
        return Located(format, folder, files if format == "voc" else chosen)
    if len(chosen) > 1:
        raise several_files(folder, chosen)
    return Located(first, folder / chosen[0], [Path(chosen[0]).name])


def _are_labelme(folder: Path, files: list[str], stated: str) -> bool:
    """Whether half of these JSON files are, since others may lie among them."""
    sample = files[:: len(files) // JSON_SAMPLE + 1]
    count = 0
    for file in sample:
        with suppress(InputError):
            count += format_of(folder / file, stated) == "labelme"
    return 2 * count >= len(sample) > 0


def _sharded(place: Path, paths: list[str], stated: str) -> Located:
    # A shard with no rows says nothing of the format.
    format = format_of(max(paths, key=lambda path: Path(path).stat().st_size), stated)
    # A Parquet file's folders may stand for columns.
    if len(paths) == 1 and kind_of(paths[0]) != "parquet":
        return Located(format, Path(paths[0]), [Path(paths[0]).name])
    if format not in (COCO, TABLE):
        raise several_files(place, paths)
    return Located(format, place, [], shards=paths)


def _listed(path: Path) -> Located:
    """YOLO lists the paths of pictures, and VOC the stems of XML files."""
    first_line = read_head(path).strip().partition("\n")[0].strip()
    if is_picture(first_line) and "ImageSets" not in path.parts:
        return Located(IMAGE_LIST, path, [])
    for root in list(path.absolute().parents)[:3]:
        if inner := named(entries(root)[1], "Annotations"):
            return Located("voc", root / inner, files_under(root / inner), image_set=path)
    raise InputError(f"{path} holds no labels, and is not a list of images beside their labels.")
