"""Keeps the folders of the author's machine out of a page that others will read."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from detscore.tables.detections import Table
from detscore.tables.sources import LineSource

SEPARATORS = r"[\\/]+"
START = r"(?<![\w<.\\/-])"
ROOT = rf"(?:[A-Za-z]:|~|\.\.?)?{SEPARATORS}"
FOLDER = rf"[^\s\\/'\"]+{SEPARATORS}"
# Between quotes, a folder's name may hold spaces.
QUOTED_FOLDERS = rf"(?<=['\"]){ROOT}(?:[^\\/'\"]+{SEPARATORS})+"


def folder_remover(tables: Sequence[Table], paths: Iterable[object]) -> Callable[[str], str]:
    """Makes a function that cuts each path in a message down to its last part.

    It goes by the paths that are known, since those may be relative or hold spaces, and takes
    anything else that starts at a root for a path too. Class names such as /m/01g317 stay.
    """
    known = {os.fsdecode(path) for path in paths if isinstance(path, str | os.PathLike)}
    for table in tables:
        known.update([table.source.name, *table.images.folders])
        known.update(table.source.paths if isinstance(table.source, LineSource) else ())
    files = {
        name
        for table in tables
        for name in (*table.images.file_names, *table.images.keys)
        if isinstance(name, str)
    }
    folders = {_folder(path) for path in known}
    folders |= {str(Path(each).absolute()) for each in folders} | {_folder(each) for each in files}
    names = {
        name for table in tables for name in table.classes.names if re.search(SEPARATORS, name)
    }
    parts = {tuple(re.split(SEPARATORS, folder)) for folder in folders if folder}
    starts = {each[:length] for each in parts for length in range(1 + (not each[0]), len(each) + 1)}

    def without_folders(message: str) -> str:
        kept = sorted((re.escape(name) for name in names if name in message), key=len)[::-1]
        heads = [
            SEPARATORS.join(map(re.escape, each)) + SEPARATORS
            for each in sorted((each for each in starts if each[-1] in message), key=len)[::-1]
        ]
        path = f"{QUOTED_FOLDERS}|{START}(?:{'|'.join([*heads, ROOT + FOLDER])})(?:{FOLDER})*"
        return re.sub(f"({'|'.join(kept) or '(?!)'})|{path}", r"\1", message)

    return without_folders


def _folder(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[0]


def last_part(path: object) -> str:
    return re.split(SEPARATORS, str(path).rstrip("/\\"))[-1]


def private_names(names: Sequence[str]) -> list[str]:
    """Models and runs are named after the part of their paths that differs, which may be long.

    >>> private_names(["home/ann/a/val", "mnt/b/val"]), private_names(["/tmp/old", "new"])
    (['a', 'b'], ['old', 'new'])
    """
    parts = [re.split(SEPARATORS, name.rstrip("/\\")) for name in names]
    for depth in range(1, max(map(len, parts), default=0) + 1):
        chosen = [each[-min(depth, len(each))] for each in parts]
        if all(chosen) and len(set(chosen)) == len(names):
            return chosen
    return [f"{each[-1]} ({place})" for place, each in enumerate(parts, 1)]
