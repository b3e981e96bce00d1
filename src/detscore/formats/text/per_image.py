"""A text file for each image, with a class and a shape to a line, as YOLO's are."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from detscore.formats.building import Draft, without_scores
from detscore.formats.joining.evidence import MOST_VOTERS
from detscore.formats.joining.keys import as_number
from detscore.formats.joining.labels import Labels
from detscore.formats.joining.sides import find_images
from detscore.formats.joining.units import LARGEST_SHARE, are_normalised, with_picture_sizes
from detscore.formats.options import ReadOptions
from detscore.formats.text.layouts import (
    BOX_COLUMNS,
    Layout,
    layout_of_labels,
    parse_layout,
    possible_layouts,
    supported_layout,
)
from detscore.formats.text.rows import TextRows
from detscore.formats.text.yolo_rows import YoloShapes, labelled_shapes, predicted_shapes
from detscore.tables.arrays import Bools, Floats, Ints
from detscore.tables.catalogs import Images
from detscore.tables.detections import GroundTruth
from detscore.tables.errors import InputError

YOLO_LABELS, YOLO_PREDICTIONS = Layout.of("cxcywh"), Layout.of("cxcywh", "last")
TEXT_LABELS, TEXT_PREDICTIONS = Layout.of("xyxy"), Layout.of("xyxy", "first")
NUMBER = re.compile(r"-?[\d.]*\d")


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


def read_labels(
    files: ImageFiles,
    shapes: Collection[str],
    known: Collection[str] = (),
    skeleton: tuple[int, int] | None = None,
) -> Draft:
    """`known` are class names, which may end in a number, and `skeleton` is a `kpt_shape`."""
    rows, stated = files.rows, files.stated
    if _is_layout(stated):
        return _in_stated_layout(files, parse_layout(stated, "--gt-format"))
    if _has_yolo_shapes(files, 4) or (skeleton and len(rows)):
        if np.bincount(rows.counts).argmax() == 6 and not skeleton:
            raise _looks_predicted(files)
        return _yolo_draft(files, labelled_shapes(rows, shapes, files.yolo_kind, skeleton))
    ends, difficult = _without_flags(rows)
    if len(rows) and _hold_scores(rows, ends):
        raise _looks_predicted(files)
    label, numbers = _class_and_numbers(rows, ends, 4, known, "a class and the 4 numbers of a box")
    _refuse_stray_words(files, label, numbers, known)
    usual = YOLO_LABELS if _is_yolo(files, label, numbers) else TEXT_LABELS
    if stated in BOX_COLUMNS:
        layout = usual = Layout.of(stated)
    else:
        is_yolo = stated.startswith("yolo") or (files.in_data_set and usual == YOLO_LABELS)
        is_settled = is_yolo or not len(rows)
        layout = usual if is_settled else layout_of_labels(usual, numbers, files.name)
    return replace(_box_draft(files, label, numbers, layout, usual), difficult=difficult)


def read_predictions(
    files: ImageFiles, shapes: Collection[str], truth: GroundTruth, options: ReadOptions
) -> Draft:
    rows, stated = files.rows, files.stated
    if _is_layout(stated):
        return _in_stated_layout(files, parse_layout(stated, "--pred-format"))
    if _has_yolo_shapes(files, 5) and (rows.counts > 7).mean() > 0.5:
        points = int(truth.keypoints.lengths.max()) // 3 if truth.keypoints else None
        # Four vertices are an oriented box, unless the labels are other polygons.
        are_masks = truth.masks and truth.corners is None and (rows.counts == 10).all()
        kind = files.yolo_kind or ("segment" if are_masks else "")
        return _yolo_draft(files, predicted_shapes(rows, shapes, kind, points))
    if len(rows) and (rows.counts - np.maximum(rows.worded, 1) == 4).mean() > 0.5:
        raise without_scores(
            rows.place(int((rows.counts - np.maximum(rows.worded, 1) == 4).argmax()))
        )
    expected = "a class and 5 numbers, a score and a box"
    label, numbers = _class_and_numbers(rows, rows.counts, 5, truth.classes.names, expected)
    usual = YOLO_PREDICTIONS if _is_yolo(files, label, numbers[:, :4]) else TEXT_PREDICTIONS
    if stated.startswith("yolo") or not len(rows):
        return _box_draft(files, label, numbers, usual, usual)
    formats = [stated] if stated in BOX_COLUMNS else list(BOX_COLUMNS)
    rivals = [Layout.of(each, score) for each in formats for score in ("first", "last")]
    possible = possible_layouts(rivals, numbers) or [usual]
    if len(possible) == 1:
        return _box_draft(files, label, numbers, possible[0], usual)
    # A few rows from each image are all that the labels are asked about.
    first_rows = np.flatnonzero(rows.files[MOST_VOTERS:] != rows.files[:-MOST_VOTERS]) + MOST_VOTERS
    first_rows = np.append(np.arange(min(len(rows), MOST_VOTERS)), first_rows)
    image = find_images(replace(Images.of_keys(files.images), has_ids=False), truth.images)[0]
    first_rows = first_rows[image[rows.files[first_rows]] >= 0]
    if any(are_normalised(each.coordinates(numbers)) != truth.normalised for each in possible):
        truth = with_picture_sizes(truth, options)
    sample = numbers[first_rows], truth, image[rows.files[first_rows]]
    layout = supported_layout(possible, usual, *sample, files.name)
    draft = _box_draft(files, label, numbers, layout or usual, usual)
    if layout is None:
        draft.notes.append(
            f"The predictions were read as {usual}, the usual order, though too few of them meet "
            "a label to confirm it. State another with --pred-format."
        )
    return draft


def _is_layout(stated: str) -> bool:
    return "," in stated or " " in stated


def _is_yolo(files: ImageFiles, label: Labels, coordinates: Floats) -> bool:
    numbered = all(isinstance(key, int) for key in label.values)
    return files.stated.startswith("yolo") or (
        numbered and (not len(coordinates) or are_normalised(coordinates))
    )


def _has_yolo_shapes(files: ImageFiles, box_size: int) -> bool:
    """Whether rows of normalised numbers, after a class number, are longer than a box's."""
    rows = files.rows
    longer = (
        rows[(rows.counts > box_size + 1) & (rows.worded == 0)]
        if len(rows) and rows.counts.max() > box_size + 1
        else None
    )
    if not longer or (rows.worded > 0).mean() > 0.5:
        return False
    return files.stated.startswith("yolo") or are_normalised(longer.numbers(1, 4))


def _looks_predicted(files: ImageFiles) -> InputError:
    return InputError(
        f"{files.rows.place(0)} has a fifth number, so {files.name} looks like predictions. Give "
        "the ground truth first, or name its columns, as in --gt-format class,cx,cy,w,h,_."
    )


def _hold_scores(rows: TextRows, ends: Ints) -> bool:
    """Whether most rows have a fifth number, and it is not the end of a name like "zone 3"."""
    firsts = np.maximum(rows.worded, 1)
    fifth = ends - firsts == 5
    if fifth.mean() <= 0.5:
        return False
    outer = rows[fifth].numbers(firsts[fifth], 5)[:, ::4]
    return bool(((outer > 0) & (outer < 1)).mean(axis=0).max() > 0.5)


def _without_flags(rows: TextRows) -> tuple[Ints, Bools]:
    """Where each row's box ends, and whether the word "difficult" or a 1 follows it."""
    counts = rows.counts
    flagged, difficult = np.zeros((2, len(rows)), bool)
    if (ends_in_word := (rows.worded == counts) & (counts > 5)).any():
        words = rows[ends_in_word].names(counts[ends_in_word] - 1, counts[ends_in_word])
        is_flag = np.array([word.lower() == "difficult" for word in words.values])
        flagged[ends_in_word] = difficult[ends_in_word] = is_flag[words.codes]
    if (has_more := counts - np.maximum(rows.worded, 1) > 4).any():
        tail = rows[has_more].numbers(counts[has_more] - 4, 4)
        is_flag = np.isin(tail[:, 3], (0, 1)) & (tail[:, :3].max(axis=1) > LARGEST_SHARE)
        flagged[has_more], difficult[has_more] = is_flag, is_flag & (tail[:, 3] == 1)
    return counts - flagged, difficult


def _class_and_numbers(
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
    if name in known or not NUMBER.fullmatch(last):
        return False
    is_run = sum(bool(NUMBER.fullmatch(word)) for word in name.split()) > 2
    return is_run or isinstance(as_number(last), str) or head in names or head in known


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


def _in_stated_layout(files: ImageFiles, layout: Layout) -> Draft:
    rows = files.rows
    before = layout.columns.index("class")
    after = len(layout.columns) - before - 1
    ends, difficult = rows.counts, None
    if "score" not in layout.columns and layout.columns[-1] not in ("_", "class"):
        ends, difficult = _without_flags(rows)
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
    draft = _box_draft(files, rows.classes(before, name_ends), numbers, layout, layout)
    return replace(draft, difficult=difficult)


def _box_draft(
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


def _yolo_draft(files: ImageFiles, found: YoloShapes) -> Draft:
    return Draft(
        source=files.rows.source(files.name, f"YOLO {found.kind}", "ultralytics"),
        image=Labels(files.rows.files, files.images),
        label=files.rows.classes(0, 1),
        shapes=found.columns,
        normalised=are_normalised(found.columns["boxes_xywh"]),
        score=found.score,
    )
