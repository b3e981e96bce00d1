"""Reads predictions that have a text file for each image. The labels settle their columns."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from detscore.formats.building import Draft, without_scores
from detscore.formats.joining.evidence import MOST_VOTERS
from detscore.formats.joining.images import find_images
from detscore.formats.joining.units import are_normalised, with_picture_sizes
from detscore.formats.options import ReadOptions
from detscore.formats.recognising import is_layout
from detscore.formats.text.layouts import (
    BOX_COLUMNS,
    Layout,
    parse_layout,
    possible_layouts,
    supported_layout,
)
from detscore.formats.text.per_image import (
    TEXT_PREDICTIONS,
    YOLO_PREDICTIONS,
    ImageFiles,
    box_draft,
    class_and_numbers,
    has_yolo_shapes,
    in_stated_layout,
    looks_like_yolo,
    yolo_draft,
)
from detscore.formats.text.yolo_rows import predicted_shapes
from detscore.tables.arrays import Ints, Longs
from detscore.tables.catalogs import Images
from detscore.tables.detections import GroundTruth


def read_predictions(
    files: ImageFiles, shapes: Collection[str], truth: GroundTruth, options: ReadOptions
) -> Draft:
    rows, stated = files.rows, files.stated
    if is_layout(stated):
        return in_stated_layout(files, parse_layout(stated, "--pred-format"))
    if has_yolo_shapes(files, 5) and (rows.counts > 7).mean() > 0.5:
        points = int(truth.keypoints.lengths.max()) // 3 if truth.keypoints else None
        # Four vertices are an oriented box, unless the labels are other polygons.
        are_masks = truth.masks and truth.corners is None and (rows.counts == 10).all()
        kind = files.yolo_kind or ("segment" if are_masks else "")
        return yolo_draft(files, predicted_shapes(rows, shapes, kind, points))
    if len(rows) and (unscored := rows.number_counts == 4).mean() > 0.5:
        raise without_scores(rows.place(int(unscored.argmax())))
    expected = "a class and 5 numbers, a score and a box"
    label, numbers = class_and_numbers(rows, rows.counts, 5, truth.classes.names, expected)
    usual = YOLO_PREDICTIONS if looks_like_yolo(files, label, numbers[:, :4]) else TEXT_PREDICTIONS
    if stated.startswith("yolo") or not len(rows):
        return box_draft(files, label, numbers, usual, usual)
    formats = [stated] if stated in BOX_COLUMNS else list(BOX_COLUMNS)
    rivals = [Layout.of(each, score) for each in formats for score in ("first", "last")]
    possible = possible_layouts(rivals, numbers) or [usual]
    if len(possible) == 1:
        return box_draft(files, label, numbers, possible[0], usual)
    if any(are_normalised(each.coordinates(numbers)) != truth.normalised for each in possible):
        truth = with_picture_sizes(truth, options)
    voters, image = _first_rows(files, truth)
    layout = supported_layout(possible, usual, numbers[voters], truth, image, files.name)
    draft = box_draft(files, label, numbers, layout or usual, usual)
    if layout is None:
        draft.notes.append(
            f"The predictions were read as {usual}, the usual order, though too few of them meet "
            "a label to confirm it. State another with --pred-format."
        )
    return draft


def _first_rows(files: ImageFiles, truth: GroundTruth) -> tuple[Longs, Ints]:
    """A few rows from each labelled image, and their images."""
    file = files.rows.files
    rows = np.flatnonzero(file[MOST_VOTERS:] != file[:-MOST_VOTERS]) + MOST_VOTERS
    rows = np.append(np.arange(min(len(file), MOST_VOTERS)), rows)
    found = find_images(replace(Images.of_keys(files.images), has_ids=False), truth.images)[0]
    image = found[file[rows]]
    return rows[image >= 0], image[image >= 0]
