"""A text file for each image, with a class and a shape to a line: what both sides share."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from detscore.formats.building import Draft
from detscore.formats.joining.keys import as_number
from detscore.formats.joining.labels import Labels
from detscore.formats.joining.units import LARGEST_SHARE, are_normalised
from detscore.formats.text.layouts import (
    Layout,
)
from detscore.formats.text.rows import TextRows
from detscore.formats.text.yolo_rows import YoloShapes
from detscore.tables.arrays import Bools, Floats, Ints

YOLO_LABELS, YOLO_PREDICTIONS = Layout.of("cxcywh"), Layout.of("cxcywh", "last")
TEXT_LABELS, TEXT_PREDICTIONS = Layout.of("xyxy"), Layout.of("xyxy", "first")
NUMBER = r"-?[\d.]*\d"


class ImageFiles(NamedTuple):
    """The rows of some files, the first `len(rows.paths)` of `images` having one each."""

    name: str
    rows: TextRows
    images: list[str]
    stated: str
    """The format or layout that the user gave, or ""."""
    in_data_set: bool = False
    """Whether the files lie as YOLO's do, so that their columns are not in doubt."""

    @property
    def yolo_kind(self) -> str:
        return self.stated.partition("yolo-")[2]


def looks_like_yolo(files: ImageFiles, label: Labels, coordinates: Floats) -> bool:
    numbered = all(isinstance(key, int) for key in label.values)
    return files.stated.startswith("yolo") or (
        numbered and (not len(coordinates) or are_normalised(coordinates))
    )


def has_yolo_shapes(files: ImageFiles, box_size: int) -> bool:
    """Whether rows of normalised numbers, after a class number, are longer than a box's."""
    rows = files.rows
    is_longer = (rows.counts > box_size + 1) & (rows.worded == 0)
    if not is_longer.any() or (rows.worded > 0).mean() > 0.5:
        return False
    return files.stated.startswith("yolo") or are_normalised(
        rows[is_longer][:: is_longer.sum() // 1000 + 1].numbers(1, 4)
    )


def without_flags(rows: TextRows) -> tuple[Ints, Bools]:
    """Where each row's box ends, and whether the word "difficult" or a 1 follows it."""
    counts = rows.counts
    flagged, difficult = np.zeros((2, len(rows)), bool)
    if (ends_in_word := (rows.worded == counts) & (counts > 5)).any():
        words = rows[ends_in_word].names(counts[ends_in_word] - 1, counts[ends_in_word])
        is_flag = np.array([word.lower() == "difficult" for word in words.values])
        flagged[ends_in_word] = difficult[ends_in_word] = is_flag[words.codes]
    if (has_more := rows.number_counts > 4).any():
        tail = rows[has_more].numbers(counts[has_more] - 4, 4)
        is_flag = ((tail[:, 3] == 0) | (tail[:, 3] == 1)) & (
            tail[:, :3].max(axis=1) > LARGEST_SHARE
        )
        flagged[has_more], difficult[has_more] = is_flag, is_flag & (tail[:, 3] == 1)
    return counts - flagged, difficult


def class_and_numbers(
    rows: TextRows, ends: Ints, count: int, known: Collection[str], expected: str
) -> tuple[Labels, Floats]:
    """The `count` numbers before `ends`, and the class that all the fields ahead of them name."""
    name_ends = ends - np.int32(count)
    rows.refuse(name_ends < 1, expected)
    numbers = rows.numbers(name_ends, count)
    if (rows.worded > name_ends).any():
        rows.refuse(np.isnan(numbers).sum(axis=1) > 0, expected)
    longer = name_ends > np.maximum(rows.worded * (rows.worded <= name_ends), 1)
    rows.refuse(longer & (rows.worded == 0), expected)
    label = rows.classes(0, name_ends)
    if longer.any() and not (rows.worded > name_ends).all():
        strays = [_has_stray_number(name, label.values, known) for name in label.values]
        rows.refuse(longer & np.array(strays)[label.codes], expected)
    return label, numbers


def _has_stray_number(name: str, names: Sequence[str], known: Collection[str]) -> bool:
    """ "speed limit 30" is a name. "car 30" is a row with a number too many, if "car" is one."""
    head, _, last = name.rpartition(" ")
    if name in known or not re.fullmatch(NUMBER, last):
        return False
    is_run = sum(bool(re.fullmatch(NUMBER, word)) for word in name.split()) > 2
    return is_run or isinstance(as_number(last), str) or head in names or head in known


def in_stated_layout(files: ImageFiles, layout: Layout) -> Draft:
    rows = files.rows
    before = layout.columns.index("class")
    after = len(layout.columns) - before - 1
    ends, difficult = rows.counts, None
    if "score" not in layout.columns and layout.columns[-1] not in ("_", "class"):
        ends, difficult = without_flags(rows)
        after -= layout.columns[-1] == "difficult"
    name_ends = ends - np.int32(after)
    rows.refuse(
        (name_ends <= before) | ((rows.worded == 0) & (name_ends > before + 1)), str(layout)
    )
    parts = [rows.numbers(*span) for span in ((0, before), (name_ends, after)) if span[1]]
    numbers = np.hstack(parts) if len(parts) > 1 else parts[0]
    used = [
        layout.place(name) for name in layout.columns if name not in ("class", "_", "difficult")
    ]
    rows.refuse(np.isnan(numbers[:, used]).sum(axis=1) > 0, str(layout))
    if "difficult" in layout.columns[:-1]:
        difficult = numbers[:, layout.place("difficult")] > 0
    draft = box_draft(files, rows.classes(before, name_ends), numbers, layout, layout)
    return replace(draft, difficult=difficult)


def box_draft(
    files: ImageFiles, label: Labels, numbers: Floats, layout: Layout, usual: Layout
) -> Draft:
    is_share = not len(numbers) or are_normalised(layout.coordinates(numbers))
    if layout in (YOLO_LABELS, YOLO_PREDICTIONS) and is_share:
        source = files.rows.source(files.name, "YOLO", "ultralytics")
    else:
        unit = "normalised" if is_share else "in pixels"
        source = files.rows.source(files.name, f"text, {layout} {unit}", "voc" * (layout == usual))
    note = f"{files.name} was read as {layout}, since that fits the data and {usual} does not."
    return Draft(
        source=source,
        image=Labels(files.rows.files, files.images),
        label=label,
        shapes={"boxes_xywh": layout.boxes(numbers)},
        normalised=is_share,
        score=numbers[:, layout.place("score")] if "score" in layout.columns else None,
        notes=[] if layout == usual else [note],
    )


def yolo_draft(files: ImageFiles, found: YoloShapes) -> Draft:
    return Draft(
        source=files.rows.source(files.name, f"YOLO {found.kind}", "ultralytics"),
        image=Labels(files.rows.files, files.images),
        label=found.label,
        shapes=found.columns,
        normalised=are_normalised(found.columns["boxes_xywh"]),
        score=found.score,
    )
