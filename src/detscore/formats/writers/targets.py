"""Keeps what is written out of the folders and patterns that inputs are read from."""

import os
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from detscore.formats.disk.files import FilePath, is_glob
from detscore.formats.disk.shards import kind_of, shard_names
from detscore.formats.locating import Located, locate
from detscore.formats.options import ReadOptions
from detscore.formats.recognising import TEXT, YAML
from detscore.tables.errors import InputError


def check_apart(target: FilePath, inputs: Iterable[object], options: ReadOptions) -> None:
    """Refuses a file or a folder that would be read as a part of an input from then on."""
    place = Path(os.path.realpath(target))
    for given in inputs:
        if isinstance(given, str | os.PathLike) and _would_join(place, Path(given), options):
            raise InputError(
                f"{os.fsdecode(target)} lies among the files of {os.fsdecode(given)}, so it would "
                "be read as one of the inputs. Choose a place outside."
            )


def _would_join(place: Path, given: Path, options: ReadOptions) -> bool:
    whole = os.path.realpath(given)
    if is_glob(given):
        is_deep = "**" in whole
        return fnmatch(str(place), whole.replace("**/", "*")) if is_deep else place.match(whole)
    if given.is_dir() and place.is_relative_to(whole):
        for predicted in (False, True):
            with suppress(InputError):
                return _is_among(place, locate(given, "", options, predicted=predicted))
    return False


def _is_among(place: Path, found: Located) -> bool:
    folder = found.folder.resolve()
    if found.format == YAML or not place.is_relative_to(folder):
        return False
    if not kind_of(place):  # A folder of label files.
        return True
    # A table is passed over among text or XML files, and beside a run's predictions.json.
    is_shard = shard_names([place.relative_to(folder).as_posix()])
    return (
        bool(is_shard) and found.format not in (TEXT, "voc") and found.files != ["predictions.json"]
    )
