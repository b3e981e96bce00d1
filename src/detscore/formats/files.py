"""Opens users' files, turning every failure into one message."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import TypeAlias

from detscore.tables.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]


@contextmanager
def opened(path: FilePath) -> Iterator[BufferedReader]:
    try:
        with open(path, "rb") as stream:  # noqa: PTH123 (pathlib is slow to import)
            yield stream
    except OSError as error:
        raise InputError(f"{os.fsdecode(path)} cannot be read: {error.strerror}.") from None


def read_text(path: FilePath) -> str:
    """UTF-8, with or without a BOM, or the UTF-16 that Windows tools write."""
    with opened(path) as stream:
        data = stream.read()
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{os.fsdecode(path)}:{line} is not UTF-8 text. Save it as UTF-8."
        ) from None


def read_lines(path: FilePath) -> list[str]:
    """The lines that are not blank, without the space around them."""
    return [line for line in map(str.strip, read_text(path).splitlines()) if line]
