"""Reads YAML as plain data, so that nothing in it is run."""

import os
from collections.abc import Mapping
from typing import Any

import yaml

from detscore.formats.disk.files import FilePath, read_text
from detscore.formats.joining.keys import as_number
from detscore.tables.catalogs import Key
from detscore.tables.errors import InputError

MAX_EXPANDED_SIZE = 10_000_000


def read_yaml(path: FilePath) -> Any:
    """This loader makes only lists, dicts and strings. `safe_load` would turn a class called `no`
    into False, and `010` into 8."""
    try:
        document = yaml.load(read_text(path), yaml.BaseLoader)
        size = _expanded_size(document, {})
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{os.fsdecode(path)}:{mark.line + 1}" if mark else os.fsdecode(path)
        problem = (
            getattr(error, "problem", None) or "it holds a control character, or nests too deeply"
        )
        raise InputError(f"{place} is not valid YAML: {problem}.") from None
    if size > MAX_EXPANDED_SIZE:
        raise InputError(
            f"{os.fsdecode(path)} is past the limit of {MAX_EXPANDED_SIZE:,} characters of YAML, "
            "with its aliases written out."
        )
    return document


def _expanded_size(value: Any, known: dict[int, int]) -> int:
    """An alias shares its value, so a tiny file can be too large ever to walk or print."""
    if not isinstance(value, list | dict):
        return 1 + len(value or "")
    if id(value) not in known:
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        known[id(value)] = 1 + sum(_expanded_size(part, known) for part in parts)
    return known[id(value)]


def names_in(document: Any, path: FilePath) -> dict[Key, str]:
    """The classes of a data.yaml by id. The document may also be just the list or mapping."""
    names = document.get("names", document) if isinstance(document, Mapping) else document
    if isinstance(names, list):
        names = dict(enumerate(names))
    if isinstance(names, Mapping) and names:
        by_id = {as_number(key): name for key, name in names.items()}
        if all(isinstance(key, int) and isinstance(name, str) for key, name in by_id.items()):
            return by_id
    raise InputError(f"{os.fsdecode(path)} needs `names`: a list of classes, or each id's name.")
