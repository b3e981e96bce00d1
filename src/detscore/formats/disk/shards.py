"""A folder or a glob of files that are read as one input."""

import os
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from detscore.formats.disk.files import FilePath, is_glob
from detscore.formats.disk.folders import files_under, may_have, paths_in, split_of
from detscore.tables.errors import InputError, counted, listed
from detscore.tables.sources import Source

KINDS = {
    "parquet": "parquet", "pq": "parquet", "csv": "csv", "tsv": "csv",
    "json": "json", "jsonl": "json", "ndjson": "json",
}  # fmt: skip
# Spark's marks, such as _temporary and _started_1.json; but Roboflow's files are labels.
IGNORED_NAMES = r"(^|/)_(?!annotations)"


def kind_of(path: FilePath) -> str | None:
    """
    >>> kind_of("part-0.PARQUET"), kind_of("found.jsonl.gz"), kind_of("README")
    ('parquet', 'json', None)
    """
    return KINDS.get(os.fsdecode(path).lower().removesuffix(".gz").rpartition(".")[2])


def shard_paths(given: FilePath) -> list[str]:
    """The files of a folder or a glob, by code point of their paths; or else the one file.

    In a folder, files of other kinds and those that start with `_` or `.` are passed over.
    """
    name = os.fsdecode(given)
    paths = _files(name)
    if not paths:
        raise InputError(f"{name} names no Parquet, CSV or JSON files.")
    if len(examples := {kind_of(path): path for path in paths}) > 1:
        raise InputError(
            f"{name} holds files of several kinds ({listed([*examples.values()])}). "
            "Choose one kind with a pattern such as '*.parquet'."
        )
    return sorted(paths, key=lambda path: path.replace(os.sep, "/"))


def _files(name: str) -> list[str]:
    if is_glob(name):
        import glob

        matches = glob.glob(name, recursive=True)  # noqa: PTH207 (pathlib takes no absolute glob)
        return [path for path in matches if Path(path).is_file() and not _is_mark(path)]
    if Path(name).is_dir():
        return paths_in(Path(name), shard_names(files_under(Path(name))))
    return [name]


def _is_mark(path: str) -> bool:
    return bool(re.search(IGNORED_NAMES, Path(path).name))


def shard_names(files: list[str]) -> list[str]:
    if not may_have(files, *(f".{extension}" for extension in KINDS)):
        return []
    return [file for file in files if kind_of(file) and not re.search(IGNORED_NAMES, file)]


def check_one_input(folder: Path, paths: Sequence[str], *, must_be_alike: bool) -> list[str]:
    """A folder may as well hold splits or several models' files. Returns notes."""
    names = [os.path.relpath(path, folder) for path in paths]
    splits = {split_of(word) for name in names for word in re.findall("[A-Za-z]+", name)} - {None}
    # Spark and Arrow put a UUID beside the shard's number.
    patterns = {re.sub(r"[\da-f-]{32,}|\d+", "", Path(path).name.lower()) for path in paths}
    if len(splits) > 1 or (must_be_alike and len(patterns) > 1):
        raise several_files(folder, names)
    if len(patterns) > 1:
        return [f"The files in {folder} were read as one input: {listed(names)}."]
    return []


def several_files(place: Path, names: Sequence[str]) -> InputError:
    return InputError(
        f"{place} holds several files ({listed(names)}). Give the one to read, or a pattern such "
        "as 'val-*.json' for shards of a table or of COCO JSON."
    )


def input_files(*given: object) -> list[str]:
    """The files that writing must not replace. What is not a path is passed over."""
    paths = [os.fsdecode(each) for each in given if isinstance(each, str | os.PathLike)]
    return [file for path in paths for file in _files(path)]


class ShardSource(Source):
    """The records of one file after those of another."""

    def __init__(self, name: str, parts: Sequence[Source], counts: Sequence[int]) -> None:
        super().__init__(name, f"{parts[0].format}, {counted(len(parts), 'file')}")
        self.parts = parts
        self.starts = [0, *accumulate(counts)][:-1]

    def describe(self, record: int) -> str:
        at = bisect_right(self.starts, record) - 1
        return self.parts[at].describe(record - self.starts[at])
