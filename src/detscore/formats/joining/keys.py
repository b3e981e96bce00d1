"""Looks up ids and names in a catalog."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import repeat
from typing import cast

import numpy as np

from detscore.tables.arrays import Ints
from detscore.tables.catalogs import Key

UNKNOWN = -1
AMBIGUOUS = -2


def look_up(wanted: Iterable[Hashable], known: Sequence[Hashable]) -> Ints:
    """The index of each in `known`, or UNKNOWN or AMBIGUOUS. None is never found."""
    index = dict(zip(known, range(len(known)), strict=True))
    if len(index) < len(known):
        index.update({key: AMBIGUOUS for at, key in enumerate(known) if index[key] != at})
    index.pop(None, None)
    return np.fromiter(map(index.get, wanted, repeat(UNKNOWN)), np.int32)


def look_up_loosely(
    wanted: Sequence[Key | None], known: Sequence[Key | None], *spellings: Callable[[Key], Key]
) -> Ints:
    """Looks up what is not found as it is under each of the looser `spellings` in turn."""
    found = look_up(wanted, known)
    for spelling in spellings:
        missing = np.flatnonzero(found == UNKNOWN)
        if not len(missing):
            break
        respelled = [
            [None if key is None else spelling(key) for key in keys]
            for keys in ([wanted[at] for at in missing.tolist()], known)
        ]
        found[missing] = look_up(*respelled)
    return found


def find_keys(wanted: Sequence[Key], known: Sequence[Key]) -> Ints:
    """11, "11" and "011" are one id, unless the catalog itself tells them apart."""
    found = look_up(wanted, known)
    if len(missing := np.flatnonzero(found == UNKNOWN)):
        others = [wanted[at] for at in missing.tolist()]
        found[missing] = look_up(as_numbers(others), as_numbers(known))
    return found


def whole_ids(keys: Sequence[Key]) -> Sequence[Key]:
    """Other tools take only integers. Numbers in the keys' order break ties as the keys did."""
    return keys if all(isinstance(key, int) for key in keys) else list(range(1, len(keys) + 1))


def as_number(key: Key) -> Key:
    is_number = isinstance(key, str) and key.isascii() and key.isdigit() and len(key) < 100
    return int(key) if is_number else key


def as_numbers(keys: Sequence[Key]) -> Sequence[Key]:
    """`as_number` of each, without a call for each where all are numbers or all are numerals."""
    if (kinds := {*map(type, keys)}) == {int}:
        return keys
    if kinds == {str} and all(keys) and max(map(len, texts := cast("list[str]", keys))) < 100:
        digits = "".join(texts)
        if digits.isascii() and digits.isdigit():
            return list(map(int, texts))
    return list(map(as_number, keys))
