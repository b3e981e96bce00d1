"""A folder or a glob of files that are read as one input."""

import glob
import os
import re
from pathlib import Path

from detscore.formats.files import FilePath
from detscore.formats.folders import files_under, paths_in
from detscore.tables.errors import InputError, listed

KINDS = {
    "parquet": "parquet", "pq": "parquet", "csv": "csv", "tsv": "csv",
    "json": "json", "jsonl": "json", "ndjson": "json",
}  # fmt: skip


def kind_of(path: FilePath) -> str | None:
    """
    >>> kind_of("part-0.PARQUET"), kind_of("found.jsonl.gz"), kind_of("README")
    ('parquet', 'json', None)
    """
    return KINDS.get(os.fsdecode(path).lower().removesuffix(".gz").rpartition(".")[2])


def is_glob(path: FilePath) -> bool:
    return bool(re.search(r"[*?[]", os.fsdecode(path))) and not Path(path).exists()


def shard_paths(given: FilePath) -> list[str]:
    """The files of a folder or a glob, by code point of their paths; or else the one file.

    In a folder, files of other kinds and those that start with `_` or `.` are passed over.
    """
    name = os.fsdecode(given)
    if is_glob(given):
        matches = glob.glob(name, recursive=True)  # noqa: PTH207 (pathlib takes no absolute glob)
        paths = [path for path in matches if Path(path).is_file()]
    elif Path(name).is_dir():
        files = [file for file in files_under(Path(name)) if "/_" not in f"/{file}"]
        paths = paths_in(Path(name), [file for file in files if kind_of(file)])
    else:
        return [name]
    if not paths:
        raise InputError(f"{name} holds no Parquet, CSV or JSON files.")
    if len(examples := {kind_of(path): path for path in paths}) > 1:
        raise InputError(
            f"{name} holds files of several kinds ({listed([*examples.values()])}). "
            "Choose one kind with a pattern such as '*.parquet'."
        )
    return sorted(paths, key=lambda path: path.replace(os.sep, "/"))
