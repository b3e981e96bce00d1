"""Our own log: JSON Lines, in which every line stands alone and carries the version."""

import json
import os
from collections.abc import Mapping
from math import isfinite
from pathlib import Path
from typing import Any

from detscore.formats.logs.rows import Row
from detscore.tables.errors import InputError, listed, quoted
from detscore.tables.tasks import SHAPE_OF_TASK
from detscore.tables.training_log import Entry, TrainingLog

FORMAT, MARK, VERSION = "detscore", "detscore_history", 1
OPENING = f'{{"{MARK}":'
LOSSES = {"train_loss": "train", "val_loss": "val"}


def is_own(text: str) -> bool:
    """True too of a file that is empty, or was cut off within its first words."""
    start = text.strip(" \t\r\n\0")[: len(OPENING)]
    return OPENING.startswith(start)


def read_own(rows: list[Row]) -> TrainingLog:
    return TrainingLog(FORMAT, "epoch", [entry for row in rows for entry in entries_of(row)])


def entries_of(row: Row) -> list[Entry]:
    version, task, metrics = map(row.values.get, (MARK, "task", "metrics"))
    if version != VERSION:
        raise InputError(
            f"{row.place} is of version {quoted(version)} of the history format, and this "
            f"detscore reads version {VERSION}. Upgrade detscore."
        )
    if task not in list(SHAPE_OF_TASK):
        tasks = listed(list(SHAPE_OF_TASK))
        raise InputError(f"{row.place}: task must be one of {tasks}, not {quoted(task)}.")
    if not (isinstance(metrics, Mapping) and metrics):
        raise InputError(f"{row.place}: metrics must be like {{'mAP50': 0.5}}.")
    if "step" in metrics:
        raise InputError(f"{row.place}: a figure cannot be named 'step'.")
    figures = {str(name): Row(row.place, metrics).figure(name) for name in metrics}
    step, split, protocol = row.step("epoch"), *map(row.values.get, ("split", "protocol"))
    entry = Entry(step, str(task), str(split or "val"), figures, str(protocol or ""))
    return [*row.losses(step, LOSSES), entry]


def append(path: Path, values: Mapping[str, Any]) -> list[Entry]:
    """Checks one record and adds it to the file, where it is on the disk once this returns."""
    row = Row("record", {MARK: VERSION, **values})
    *losses, entry = entries = entries_of(row)
    record = {
        MARK: VERSION,
        "epoch": entry.step,
        "task": entry.task,
        "split": entry.split,
        "protocol": entry.protocol,
        "metrics": {name: at if isfinite(at) else None for name, at in entry.figures.items()},
        **{f"{loss.split}_loss": loss.figures["loss"] for loss in losses},
        "signature": values.get("signature"),
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(0)
            held = file.read()
            if not is_own(held[:1000].decode("utf-8-sig", "replace")):
                raise InputError(f"{path} is not a log that `History` wrote. Choose another file.")
            unended = held.rpartition(b"\n")[2]
            tail = unended.rstrip(b"\0") if _is_whole(unended) else b""
            if tail != unended:
                file.truncate(len(held) - len(unended) + len(tail))
            file.write(b"\n" * bool(tail) + json.dumps(record).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    return entries


def _is_whole(line: bytes) -> bool:
    try:
        return bool(json.loads(line.rstrip(b"\0")))
    except ValueError:
        return False
