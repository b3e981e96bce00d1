"""Unpacks gzip as it is read, within a limit, since a small file can hold an endless text."""

import gzip
import io
import zlib
from typing import Any, BinaryIO

from detscore.tables.errors import InputError

FREE_BYTES = 1 << 28
MAX_EXPANSION = 200
"""Indented JSON, which shrinks most of all real inputs, stays below 50."""


def most_unpacked(packed: int) -> int:
    return FREE_BYTES + MAX_EXPANSION * packed


def check_expansion(unpacked: int, packed: int, name: str) -> None:
    if unpacked > most_unpacked(packed):
        raise InputError(
            f"{name} is past the limit on decompressed size: {FREE_BYTES >> 20} MB, plus "
            f"{MAX_EXPANSION} times its own size."
        )


class Unpacked(io.RawIOBase):
    def __init__(self, packed: BinaryIO, name: str) -> None:
        self.packed = packed
        self.name = name
        self.text = gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self.text.readinto(buffer)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self.name} is a damaged gzip file: {error}.") from None
        check_expansion(self.text.tell(), self.packed.tell(), self.name)
        return count
