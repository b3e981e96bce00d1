"""Lists folders, and finds the one that holds a split."""

import os
from pathlib import Path

from detscore.formats.options import ReadOptions
from detscore.tables.errors import InputError, listed, quoted

SYSTEM_FILES = frozenset({"__macosx", "desktop.ini", "thumbs.db", "@eadir", "__pycache__"})
SPLIT_SPELLINGS = (
    ("val", "valid", "validation"),
    ("train", "training"),
    ("test", "testing"),
    ("trainval",),
)


def entries(folder: Path | str) -> tuple[list[str], list[str]]:
    """The names of the files and of the folders in it, sorted, less the system's own."""
    files: list[str] = []
    folders: list[str] = []
    try:
        with os.scandir(folder) as found:
            for entry in found:
                name = entry.name
                if name[0] != "." and name.lower() not in SYSTEM_FILES:
                    (folders if entry.is_dir() else files).append(name)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from None
    return sorted(files), sorted(folders)


def files_under(folder: Path) -> list[str]:
    """Paths from `folder`, with / between their parts. A link back up is not followed."""
    files, folders = entries(folder)
    for name in folders:
        if not folder.resolve().is_relative_to((folder / name).resolve()):
            files += [f"{name}/{file}" for file in files_under(folder / name)]
    return files


def paths_in(folder: Path, files: list[str]) -> list[str]:
    prefix = f"{folder}{os.sep}"
    return [prefix + file for file in files]


def may_have(files: list[str], *extensions: str) -> bool:
    """One search of all the names, which spares a loop over the thousands of another kind."""
    names = "/".join(files).lower()
    return any(extension in names for extension in extensions)


def with_extension(files: list[str], extension: str) -> list[str]:
    if not may_have(files, extension):
        return []
    return [file for file in files if file[-len(extension) :].lower() == extension]


def named(names: list[str], *wanted: str) -> str | None:
    """The first of `wanted` that is among the names, in any letter case."""
    by_lower = {name.lower(): name for name in names}
    return next((by_lower[name.lower()] for name in wanted if name.lower() in by_lower), None)


def split_of(name: str) -> str | None:
    """
    >>> split_of("valid"), split_of("train2017"), split_of("validators")
    ('val', 'train', None)
    """
    bare = name.lower().rstrip("0123456789-_")
    return next((spellings[0] for spellings in SPLIT_SPELLINGS if bare in spellings), None)


def given_split(options: ReadOptions) -> str | None:
    split = options.get("split")
    return None if split is None else os.fsdecode(split)


def chosen_split(names: list[str], options: ReadOptions, place: Path) -> str:
    """Of the splits that `place` has: the one asked for, else val, else the only one."""
    given = given_split(options)
    wanted = given or "val"
    if exact := named(names, wanted):
        return exact
    alike = [name for name in names if split_of(name) == split_of(wanted) and split_of(name)]
    if len(alike) == 1 and wanted.isalpha():
        return alike[0]
    if len(names) == 1 and not given:
        return names[0]
    raise InputError(
        f"{place} has no split {quoted(wanted)}. Choose from {listed(names, 10)} with --split."
    )
