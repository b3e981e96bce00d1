"""Reads labels that have a text file for each image, as YOLO's do."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from detscore.formats.building import Draft
from detscore.formats.joining.keys import as_number
from detscore.formats.joining.labels import Labels
from detscore.formats.joining.units import are_normalised
from detscore.formats.recognising import is_layout
from detscore.formats.text.layouts import (
    BOX_COLUMNS,
    Layout,
    layout_of_labels,
    parse_layout,
)
from detscore.formats.text.per_image import (
    TEXT_LABELS,
    YOLO_LABELS,
    ImageFiles,
    box_draft,
    class_and_numbers,
    has_yolo_shapes,
    in_stated_layout,
    looks_like_yolo,
    without_flags,
    yolo_draft,
)
from detscore.formats.text.rows import TextRows
from detscore.formats.text.yolo_rows import labelled_shapes
from detscore.tables.arrays import Floats, Ints
from detscore.tables.errors import InputError, LooksPredicted


def read_labels(
    files: ImageFiles,
    shapes: Collection[str],
    known: Collection[str] = (),
    skeleton: tuple[int, int] | None = None,
) -> Draft:
    """`known` are class names, which may end in a number, and `skeleton` is a `kpt_shape`."""
    rows, stated = files.rows, files.stated
    if is_layout(stated):
        return in_stated_layout(files, parse_layout(stated, "--gt-format"))
    if has_yolo_shapes(files, 4) or (skeleton and len(rows)):
        if np.bincount(rows.counts).argmax() == 6 and not skeleton:
            raise _looks_predicted(files)
        return yolo_draft(files, labelled_shapes(rows, shapes, files.yolo_kind, skeleton))
    ends, difficult = without_flags(rows)
    if len(rows) and _hold_scores(rows, ends):
        raise _looks_predicted(files)
    label, numbers = class_and_numbers(rows, ends, 4, known, "a class and the 4 numbers of a box")
    _refuse_stray_words(files, label, numbers, known)
    usual = YOLO_LABELS if looks_like_yolo(files, label, numbers) else TEXT_LABELS
    if stated in BOX_COLUMNS:
        layout = usual = Layout.of(stated)
    else:
        is_yolo = stated.startswith("yolo") or (files.in_data_set and usual == YOLO_LABELS)
        is_settled = is_yolo or not len(rows)
        layout = usual if is_settled else layout_of_labels(usual, numbers, files.name)
    return replace(box_draft(files, label, numbers, layout, usual), difficult=difficult)


def _looks_predicted(files: ImageFiles) -> InputError:
    return LooksPredicted(
        f"{files.rows.place(0)} has a fifth number, so {files.name} looks like predictions. Give "
        "the ground truth first, or name its columns, as in --gt-format class,cx,cy,w,h,_."
    )


def _hold_scores(rows: TextRows, ends: Ints) -> bool:
    """Whether most rows have a fifth number, and it is not the end of a name like "zone 3"."""
    firsts = rows.counts - rows.number_counts
    fifth = ends - firsts == 5
    if fifth.mean() <= 0.5:
        return False
    outer = rows[fifth].numbers(firsts[fifth], 5)[:, ::4]
    return bool(((outer > 0) & (outer < 1)).mean(axis=0).max() > 0.5)


def _refuse_stray_words(
    files: ImageFiles, label: Labels, coordinates: Floats, known: Collection[str]
) -> None:
    """Among YOLO's rows a word is a slip, such as the letter O. It is no class of its own."""
    words = [isinstance(as_number(name), str) and name not in known for name in label.values]
    if any(words) and files.stated not in BOX_COLUMNS and are_normalised(coordinates):
        is_word = np.array(words)[label.codes]
        files.rows.refuse(
            is_word & (is_word.mean() <= 0.5),
            "a row with a class number, as the others are (or list its name with --names)",
        )
