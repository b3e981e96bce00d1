"""What the formats with a file for each image or class have in common."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from detscore.formats.joining.file_names import is_picture
from detscore.formats.writers.cargo import Cargo


def number_lines(rows: Sequence[Sequence[float]]) -> bytes:
    """With as many digits as it takes to read each number back exactly."""
    text = msgspec.json.encode(rows)[2:-2].replace(b"],[", b"\n").replace(b",", b" ")
    return text + b"\n" if rows else b""


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(" ".join(line.splitlines()) + "\n" for line in lines).encode())


def picture_names(cargo: Cargo, stems: Sequence[str]) -> list[str]:
    """The stems with their pictures' extensions, where those are known."""
    return [
        f"{stem}.{name.rpartition('.')[2]}" if is_picture(name) else stem
        for stem, name in zip(stems, cargo.pictures or cargo.image_names, strict=True)
    ]


def copy_pictures(cargo: Cargo, stems: Sequence[str], folder: Path) -> None:
    for picture, name in zip(cargo.pictures, picture_names(cargo, stems), strict=False):
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(picture, folder / name)
