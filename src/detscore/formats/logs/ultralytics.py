"""The `results.csv` of Ultralytics and YOLOv5."""

import re
from collections.abc import Iterator
from functools import cache, partial
from math import isfinite
from pathlib import Path

from detscore.formats.disk.csv_files import csv_rows
from detscore.formats.disk.files import read_lines
from detscore.formats.logs.rows import Meaning, Row, unfinished_notes
from detscore.tables.errors import InputError
from detscore.tables.training_log import Entry, TrainingLog

HEADER = re.compile(
    r"(?im)^(?=.*\b(?:train|metrics)\b)(?:.*[,;\t|])?[ \"]*epoch[ \"]*(?:[,;\t|]|$)"
)
# Of a name's letters and digits alone.
METRIC = re.compile(r"metrics(.+?)([bmp]?)")
TASKS = {"m": "segm", "p": "keypoints"}
FIGURES = {
    "map5095": "mAP50-95",
    "map50": "mAP50",
    "map05095": "mAP50-95",
    "map05": "mAP50",
    "precision": "precision",
    "recall": "recall",
}


def read_ultralytics(name: str) -> TrainingLog:
    log = TrainingLog("Ultralytics", "epoch")
    rows = list(_rows(name, log.notes))
    # A restart repeats epochs. If none repeats, any disorder is a spreadsheet's sorting.
    if len({row.step("epoch") for row in rows}) == len(rows):
        rows.sort(key=lambda row: row.step("epoch"))
    stated_obb = _states_obb(Path(name).with_name("args.yaml"))
    for row in rows:
        boxes = "obb" if stated_obb or "train/angle_loss" in row.values else "bbox"
        protocol = "yolov5" if any("map_0.5" in name for name in row.values) else "ultralytics"
        log.entries += total_losses(row, row.step("epoch"))
        log.entries += row.evaluations(row.step("epoch"), partial(_meaning, boxes, protocol))
    return log


def total_losses(row: Row, epoch: int) -> Iterator[Entry]:
    for split in ("train", "val"):
        names = [name for name in row.values if re.fullmatch(rf"{split}\b.*loss", name)]
        if names and isfinite(loss := sum(map(row.number, names))):
            yield Entry.of_loss(epoch, split, loss)


@cache
def _meaning(boxes: str, protocol: str, name: str) -> Meaning | None:
    parts = METRIC.fullmatch("".join(filter(str.isalnum, name)))
    if not parts or parts[1] not in FIGURES:
        return None
    return Meaning(TASKS.get(parts[2], boxes), "val", protocol, FIGURES[parts[1]])


def _states_obb(settings: Path) -> bool:
    """Oriented boxes are logged under the names of plain ones."""
    return settings.is_file() and "task: obb" in read_lines(settings)


def _rows(name: str, notes: list[str]) -> Iterator[Row]:
    lines = list(csv_rows(name))
    header: list[str] = []
    for number, line in enumerate(lines, 1):
        place, cells = f"{name}:{number}", [cell.strip().lower() for cell in line]
        if "epoch" in cells:
            header = cells
        elif not header or not any(cells):
            continue
        elif len(cells) < len(header) and number == len(lines):
            notes += unfinished_notes([place])
        elif any(header[len(cells) :]) or any(cells[len(header) :]):
            raise InputError(f"{place} has {len(cells)} values under {len(header)} columns.")
        else:
            # No logged number is written with a separator of thousands.
            numbers = (cell.replace(",", ".") for cell in cells)
            yield Row(place, dict(zip(header, numbers, strict=False)))
