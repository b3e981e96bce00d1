"""Opens users' files, turning every failure into one message."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import Any, TypeAlias

from detscore.tables.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]
GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def opened(path: FilePath) -> Iterator[BufferedReader]:
    """A gzip file is unpacked as it is read."""
    try:
        with open(path, "rb") as stream:  # noqa: PTH123 (pathlib is slow to import)
            if not (stream.seekable() and stream.peek(2).startswith(GZIP_MAGIC)):
                yield stream
                return
            from detscore.formats.disk.compressed import Unpacked

            yield BufferedReader(Unpacked(stream, os.fsdecode(path)))
    except OSError as error:
        raise InputError(f"{os.fsdecode(path)} cannot be read: {error.strerror}.") from None


def is_glob(path: FilePath) -> bool:
    return not os.path.lexists(path) and any(mark in os.fsdecode(path) for mark in "*?[")


def read_text(path: FilePath) -> str:
    return decoded(read_bytes(path), path)


def read_bytes(path: FilePath) -> bytes:
    with opened(path) as stream:
        return stream.read()


def read_head(path: FilePath, size: int = 1 << 12) -> str:
    """The start of a file, to recognise it by."""
    with opened(path) as stream:
        data = stream.read(size)
    return data.decode(json.detect_encoding(data), "replace")


def read_json(path: FilePath) -> Any:
    return parsed_json(read_bytes(path), path)


def parsed_json(data: bytes, path: FilePath) -> Any:
    try:
        return json.loads(decoded(data, path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{os.fsdecode(path)} is not valid JSON: {error}.") from None


def decoded(data: bytes, path: FilePath) -> str:
    """UTF-8, with or without a BOM, or the UTF-16 that Windows tools write."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{os.fsdecode(path)}:{line} is not UTF-8 text: it may be Windows-1252 or another old "
            'encoding. Save it as UTF-8, which Excel calls "CSV UTF-8".'
        ) from None


def read_lines(path: FilePath) -> list[str]:
    """The lines that are not blank, without the space around them."""
    return [line for line in map(str.strip, read_text(path).splitlines()) if line]
