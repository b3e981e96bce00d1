"""Writes files so that they appear whole or not at all, and never in place of an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path

from detscore.formats.disk.files import FilePath
from detscore.tables.errors import InputError


@contextmanager
def written_whole(path: FilePath, *, inputs: Iterable[object] = ()) -> Iterator[Path]:
    """Gives an empty file to fill, which takes the place of `path` if the block ends well.

    It lies beside `path`, in folders made as needed, and has the same extension. A path that cannot
    be written fails before the block runs. Those `inputs` that are not paths are passed over.
    """
    with _drafted(path, inputs) as (draft, target):
        yield draft
        draft.replace(target)


def check_writable(path: FilePath, *, inputs: Iterable[object] = ()) -> None:
    """Fails as `written_whole` would, ahead of long work."""
    with _drafted(path, inputs):
        pass


@contextmanager
def _drafted(path: FilePath, inputs: Iterable[object]) -> Iterator[tuple[Path, Path]]:
    with _target_of(path) as (name, target):
        draft = _hidden_beside(target, target.suffix)
        if target.exists():
            if not target.is_file():
                raise InputError(f"{name} is a folder or a device. Give the name of a file.")
            if any(_is_same_file(target, given) for given in inputs):
                raise InputError(f"{name} is one of the inputs. Choose another file to write.")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield draft, target
        finally:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def _target_of(path: FilePath) -> Iterator[tuple[str, Path]]:
    """Through a link, it is the file that is replaced and not the link."""
    name = os.fsdecode(path)
    try:
        yield name, Path(os.path.realpath(path))
    except OSError as error:
        raise InputError(f"{name} cannot be written: {error.strerror or error}.") from None


def _hidden_beside(target: Path, suffix: str = "") -> Path:
    return target.parent / f".{os.urandom(6).hex()}.part{suffix}"


def _is_same_file(target: Path, given: object) -> bool:
    return isinstance(given, str | os.PathLike) and Path(given).exists() and target.samefile(given)


@contextmanager
def folder_written_whole(path: FilePath) -> Iterator[Path]:
    """Gives an empty folder to fill, which becomes `path` if the block ends well.

    `path` must be new or empty, so that no file is replaced and no old file joins the new ones.
    """
    import shutil

    with _target_of(path) as (name, target):
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError(f"{name} is already there. Give a new or an empty folder.")
        if target == Path.cwd():
            raise InputError(f"{name} is the current folder. Give a new folder inside it.")
        draft = _hidden_beside(target)
        try:
            draft.mkdir(parents=True)
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
                target.rmdir()  # It fails if a file has appeared there since.
            draft.rename(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def maybe_compressed(path: Path) -> Iterator[BufferedIOBase]:
    """Opens a file for writing, through gzip if its name ends in .gz."""
    import gzip

    with path.open("wb") as stream:
        if path.suffix.lower() != ".gz":
            yield stream
            return
        with gzip.GzipFile("", "wb", compresslevel=4, fileobj=stream, mtime=0) as packed:
            yield packed
