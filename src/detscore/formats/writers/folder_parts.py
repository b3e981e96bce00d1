"""What the formats with a file for each image or class have in common."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from detscore.formats.joining.file_names import is_picture
from detscore.formats.writers.cargo import Cargo
from detscore.formats.writers.records import JSON, pieces
from detscore.tables.arrays import Ints
from detscore.tables.detections import AnyTable
from detscore.workers import Workers

COMMA_TO_SPACE = bytes.maketrans(b",", b" ")


def number_lines(*columns: Iterable[Any]) -> list[bytes]:
    """A line for each row of numbers or of their lists, with the digits to read each exactly."""
    text = JSON.encode_lines(zip(*columns, strict=True))
    return text.translate(COMMA_TO_SPACE, b"[]").splitlines(keepends=True)


def texts_by(
    table: AnyTable, codes: Ints, count: int, texts_of: Callable[[AnyTable], Iterable[bytes]]
) -> Iterator[bytes]:
    """For each image or class, the texts of its rows, in their order."""
    ordered = table[np.argsort(codes, kind="stable")]
    texts = chain.from_iterable(texts_of(ordered[rows]) for rows in pieces(len(table)))
    return (b"".join(islice(texts, rows)) for rows in np.bincount(codes, minlength=count).tolist())


def write_files(
    folder: Path, files: Iterable[tuple[str, bytes]], count: int, workers: Workers
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for done, (name, text) in enumerate(files, 1):
        with open(f"{folder}/{name}", "wb") as stream:  # noqa: PTH123 (a Path costs as much again)
            stream.write(text)
        workers.report("Writing", done, count)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())


def picture_names(cargo: Cargo, stems: Sequence[str]) -> list[str]:
    """The stems with their pictures' extensions, where those are known."""
    return [
        f"{stem}.{name.rpartition('.')[2]}" if is_picture(name) else stem
        for stem, name in zip(stems, cargo.pictures or cargo.image_names, strict=True)
    ]


def copy_pictures(cargo: Cargo, stems: Sequence[str], folder: Path) -> None:
    if cargo.pictures:
        folder.mkdir(parents=True)
        for picture, name in zip(cargo.pictures, picture_names(cargo, stems), strict=True):
            shutil.copyfile(picture, folder / name)
