"""`convert`."""

import os
import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from detscore.api.options import Options, check_options
from detscore.formats.disk.files import FilePath
from detscore.formats.disk.pictures import picture_paths
from detscore.formats.disk.shards import input_files, kind_of
from detscore.formats.disk.writing import folder_written_whole, written_whole
from detscore.formats.options import ReadOptions
from detscore.formats.single_input import read_either
from detscore.formats.writers.cargo import Cargo
from detscore.formats.writers.targets import check_apart
from detscore.tables.detections import GroundTruth
from detscore.tables.errors import InputError, counted, listed, quoted
from detscore.tables.optional_libraries import require_libraries
from detscore.tables.tasks import Task, with_shapes_of
from detscore.workers import Progress, Workers

if TYPE_CHECKING:
    from typing_extensions import Unpack

TARGETS = {
    "coco": "COCO JSON", "yolo": "YOLO", "voc": "Pascal VOC", "csv": "CSV", "parquet": "Parquet",
}  # fmt: skip
FOLDER_TARGETS = ("yolo", "voc")


class Conversion(NamedTuple):
    summary: str
    warnings: list[str]
    """What was odd about the source, and what the target cannot hold."""


def convert(
    source: Any,
    target: FilePath,
    *,
    to: str | None = None,
    gt: Any = None,
    task: Task | None = None,
    copy_images: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: "Unpack[ReadOptions]",
) -> Conversion:
    """Writes labels or predictions, in any format that `evaluate` reads, in another.

    `to` is "coco", "yolo", "voc", "csv" or "parquet", unless the target's name says which. `gt` is
    the labels that predictions belong to, whose images and classes they then take. `task` keeps
    only its shapes. The other options are those of `read_ground_truth`.
    """
    check_options(cast("Options", {**options, "task": task, "threads": threads}))
    format, workers = _target_format(target, to), Workers(threads, progress)
    if format in ("csv", "parquet"):
        require_libraries(f"Writing {TARGETS[format]}", "pyarrow")
    is_folder = format in FOLDER_TARGETS
    check_apart(target, [source, gt], options)
    inputs = [] if is_folder else input_files(source, gt, *options.values())
    # The target comes first, so that a bad one is refused before a long read.
    with (
        folder_written_whole(target) if is_folder else written_whole(target, inputs=inputs) as draft
    ):
        table, is_joined = read_either(source, gt, task, options, workers)
        cargo = Cargo(table if task is None else with_shapes_of(table, task), is_joined)
        if copy_images:
            cargo = replace(cargo, pictures=_pictures(cargo, is_folder))
        writer = import_module(f"detscore.formats.writers.{format}")
        try:
            notes = writer.write(cargo, draft, workers)
        except UnicodeEncodeError as error:
            raise InputError(
                f"{table.source.name} has a name that is not valid text: {quoted(error.object)}."
            ) from None
    is_truth = isinstance(table, GroundTruth)
    images = len(table.images) if is_truth else np.count_nonzero(np.bincount(table.image))
    summary = (
        f"Wrote {os.fsdecode(target)} as {TARGETS[format]}, from "
        f"{counted(len(table), 'label' if is_truth else 'prediction')} on "
        f"{counted(int(images), 'image')} ({table.source.format})."
    )
    return Conversion(summary, [*table.notes, *notes])


def _target_format(target: FilePath, to: str | None) -> str:
    path, kind = Path(target), kind_of(target)
    by_extension = "coco" if kind == "json" else kind
    is_lines = re.search(r"(?i)\.(jsonl|ndjson)", path.name)
    if is_lines or (kind == "parquet" and path.suffix.lower() == ".gz"):
        raise InputError(f"{path} must end in .json, .csv, .tsv or .parquet, or be a folder.")
    named = [name for name in FOLDER_TARGETS if name in re.findall("[a-z]+", path.name.lower())]
    format = to.lower() if to else by_extension or (named[0] if len(named) == 1 else None)
    if format not in TARGETS:
        given = (
            f"not {quoted(to)}" if to else f"since the name {quoted(path.name)} does not show it"
        )
        raise InputError(f"Choose the format with --to: one of {listed(list(TARGETS))}, {given}.")
    if by_extension not in (None, format):
        raise InputError(f"{path} is named as {TARGETS[by_extension]}, but --to is {format}.")
    return format


def _pictures(cargo: Cargo, is_folder: bool) -> list[str]:
    if not (is_folder and isinstance(cargo.table, GroundTruth)):
        raise InputError("--copy-images is for labels that are written as YOLO or VOC.")
    paths = picture_paths(cargo.table)
    if None in paths:
        raise InputError(
            f"--copy-images: no picture was found for {counted(paths.count(None), 'image')}, such "
            f"as {quoted(cargo.image_names[paths.index(None)])}. Give their folder with --images."
        )
    return cast("list[str]", paths)
