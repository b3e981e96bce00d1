"""A result file for each class: Pascal VOC's comp4 files, and DOTA's Task1 and Task2."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np

from detscore.formats.building import Draft, without_scores
from detscore.formats.joining.labels import Labels
from detscore.formats.joining.naming import plain_name
from detscore.formats.joining.units import are_normalised
from detscore.formats.memory.boxes import as_xywh
from detscore.formats.outlines import oriented_columns
from detscore.formats.text.splitting import read_rows
from detscore.formats.writers.safe_names import safe_names
from detscore.tables.errors import InputError, quoted
from detscore.workers import Workers

RESULT_FILE = re.compile(r"(?:.*/)?(?:task[12]|(?:comp\d.*?_)?det_[^_]+)_(.+)\.txt", re.IGNORECASE)


def read_class_files(
    name: str, paths: list[str], known: Collection[str], workers: Workers
) -> Draft:
    """Each line has an image, a score, and then a box (x1 y1 x2 y2) or four corners."""
    # A file's name cannot hold every class name, such as "tv/monitor".
    meant = dict(zip(safe_names([*known]), known, strict=True))
    classes = [meant.get(each, each) for each in _classes_of(list(map(Path, paths)), meant)]
    if twice := [each for each, count in Counter(classes).items() if count > 1]:
        raise InputError(
            f"{name} has several result files for the class {quoted(twice[0])}. "
            "Keep each run in a folder of its own."
        )
    rows = read_rows(paths, workers)
    usual = int(np.bincount(rows.number_counts, minlength=1).argmax())
    if usual in (4, 8):
        raise without_scores(rows.place(0))
    is_oriented = usual > 8 if len(rows) else Path(paths[0]).name.lower().startswith("task1")
    count = 9 if is_oriented else 5
    name_ends = rows.counts - np.int32(count)
    rows.refuse(
        (name_ends < np.maximum(rows.worded, 1)) | ((rows.worded == 0) & (name_ends > 1)),
        f"an image, a score and {'the x and y of four corners' if is_oriented else 'x1 y1 x2 y2'}",
    )
    numbers = rows.numbers(name_ends, count)
    if is_oriented:
        source, shapes = rows.source(name, "DOTA Task1", "dota"), oriented_columns(numbers[:, 1:])
    else:
        source = rows.source(name, "VOC results", "voc")
        shapes = {"boxes_xywh": as_xywh(numbers[:, 1:], "xyxy", name)}
    return Draft(
        source=source,
        image=rows.names(0, name_ends),
        label=Labels(rows.files, classes),
        shapes=shapes,
        normalised=bool(len(rows)) and are_normalised(numbers[:, 1:]),
        score=numbers[:, 0],
    )


def _classes_of(paths: list[Path], known: Collection[str]) -> list[str]:
    """Splits hold underscores as classes do, so the labels show where the class begins."""
    matches = [(RESULT_FILE.fullmatch(path.name), path.stem) for path in paths]
    classes = ends = [match[1] if match else stem for match, stem in matches]
    plain = {*map(plain_name, known)}
    while plain.isdisjoint(map(plain_name, ends)):
        heads, _, tails = zip(*(end.partition("_") for end in ends), strict=True)
        if len({*heads}) > 1 or not all(tails):
            return classes
        ends = list(tails)
    return ends
