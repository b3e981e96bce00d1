"""Finds a log, and recognises its tool from its content."""

import os
import re
from pathlib import Path

from detscore.formats.disk.files import FilePath, read_text
from detscore.formats.logs.detectron2 import read_detectron2
from detscore.formats.logs.openmmlab import read_openmmlab
from detscore.formats.logs.own import MARK, is_own, read_own
from detscore.formats.logs.rows import json_rows
from detscore.formats.logs.ultralytics import HEADER, read_ultralytics
from detscore.tables.errors import InputError
from detscore.tables.training_log import TrainingLog

USUAL_NAMES = (
    "history.jsonl",
    "results.csv",
    "vis_data/scalars.json",
    "scalars.json",
    "metrics.json",
)
READERS = {MARK: read_own, "iteration": read_detectron2, "step": read_openmmlab}


def log_file(path: FilePath) -> Path:
    """The path itself, or the log in a run's folder."""
    given = Path(path)
    if not os.path.isdir(given):  # noqa: PTH112 (Path raises)
        return given
    for name in USUAL_NAMES:
        if (given / name).is_file():
            return given / name
    raise InputError(f"{given} is a folder that holds none of {', '.join(USUAL_NAMES)}.")


def read_log(path: FilePath) -> TrainingLog:
    name = os.fsdecode(log_file(path))
    text = read_text(name)
    if is_own(text) or re.match(r'\s*\{ *"', text):
        rows, notes = json_rows(name, text)
        known = (read for key, read in READERS.items() if rows and key in rows[0].values)
        if read := next(known, read_own if is_own(text) else None):
            log = read(rows)
            log.notes += notes
            return log
    elif HEADER.search(text[:100_000].replace("\r", "\n")):
        return read_ultralytics(name)
    raise InputError(
        f"{name} is not a training log that can be read: Ultralytics' results.csv, MMDetection's "
        "or MMPose's scalars.json, Detectron2's metrics.json, or what `History` writes."
    )
