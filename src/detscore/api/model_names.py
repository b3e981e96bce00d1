"""Names for the models of a comparison."""

import os
from collections.abc import Sequence
from pathlib import PurePath

from detscore.tables.errors import InputError, quoted


def named_paths(arguments: Sequence[str]) -> dict[str, str]:
    """Each PATH or NAME=PATH of a command line, by name."""
    stated, paths = zip(*map(_name_and_path, arguments), strict=True)
    return dict(zip(model_names(paths, stated), paths, strict=True))


def _name_and_path(text: str) -> tuple[str | None, str]:
    """A path may hold an equals sign of its own, as runs/lr=0.1/val.json does."""
    name, _, path = text.partition("=")
    is_named = name and path and (os.path.lexists(path) or "/" not in name)
    return (name, path) if is_named and not os.path.lexists(text) else (None, text)


def model_names(paths: Sequence[str], given: Sequence[str | None]) -> list[str]:
    """The given name, or else the part of the path that differs, or else the model's place.

    >>> model_names(["runs/a/val.json", "runs/b/val.json", "runs/c/val.json"], [None, None, "new"])
    ['a', 'b', 'new']
    """
    stated = [name for name in given if name is not None]
    if twice := [name for name in stated if stated.count(name) > 1]:
        raise InputError(f"Two models are named {quoted(twice[0])}. Give each its own name.")
    candidates = [_differing_parts(paths, keep_extension=keep) for keep in (False, True)]
    candidates.append([f"model {place}" for place in range(1, len(paths) + 1)])
    for derived in candidates:
        names = [own if name is None else name for name, own in zip(given, derived, strict=True)]
        if len(set(names)) == len(names):
            return names
    raise InputError("Some models would have the same name. Give each its own.")


def _differing_parts(paths: Sequence[str], *, keep_extension: bool) -> list[str]:
    parts = [PurePath(path).parts or (".",) for path in paths]
    spare = min(map(len, parts)) - 1
    head = min(_shared_start(parts), spare)
    tail = min(_shared_start([each[::-1] for each in parts]), spare - head)
    kept = [PurePath(*each[head : len(each) - tail]) for each in parts]
    if keep_extension or tail:
        return [path.as_posix() for path in kept]
    # A folder such as yolo-v8.1 or lr0.01 has no extension.
    return [
        (path.with_suffix("") if path.suffix[1:].isalpha() else path).as_posix() for path in kept
    ]


def _shared_start(parts: Sequence[Sequence[str]]) -> int:
    columns = enumerate(zip(*parts, strict=False))
    return next((at for at, column in columns if len(set(column)) > 1), len(parts[0]))
