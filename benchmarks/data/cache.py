"""Keeps generated data between runs."""

import hashlib
import os
import sys
import tempfile
from pathlib import Path
from typing import ClassVar, Protocol

DEFAULT_CACHE = Path(__file__).resolve().parents[2] / "build" / "bench-data"

# Raise this when a change to the generating code alters the data. Parameters need no such help.
REVISION = 1


class DataSet(Protocol):
    """A frozen dataclass: its repr must hold all its parameters, since that names its folder."""

    TRUTH: ClassVar[str]
    PREDICTIONS: ClassVar[str]

    @property
    def name(self) -> str: ...

    def write(self, folder: Path) -> None:
        """Creates the files or folders named `TRUTH` and `PREDICTIONS`."""


def cached_paths(data: DataSet) -> tuple[Path, Path]:
    cache = Path(os.environ.get("DETSCORE_BENCH_DATA") or DEFAULT_CACHE).resolve()
    digest = hashlib.sha256(repr((REVISION, data)).encode()).hexdigest()
    folder = cache / f"{data.name}-{digest[:10]}"
    if not folder.exists():
        print(f"  generating {folder}", file=sys.stderr)
        _write_whole(data, folder)
    return folder / data.TRUTH, folder / data.PREDICTIONS


def _write_whole(data: DataSet, folder: Path) -> None:
    """Renames a finished draft into place, so that an interrupted run leaves no cut file."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as scratch:
        draft = Path(scratch, folder.name)
        draft.mkdir()
        data.write(draft)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.exists():  # Otherwise another run has just written the same data.
                raise
