"""Turns an Arrow table with a row for each shape into ground truth or predictions."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa

from detscore.formats.building import Draft, predictions_of, truth_of
from detscore.formats.coco.catalogs import read_classes
from detscore.formats.joining.labels import Labels
from detscore.formats.options import ReadOptions
from detscore.formats.outlines import with_corners
from detscore.formats.tabular.attributes import ImageAttributes, RowAttributes, further_columns
from detscore.formats.tabular.catalogs import classes_in, images_in
from detscore.formats.tabular.ready import NOTHING_READY, Ready
from detscore.formats.tabular.roles import (
    CLASS_ROLES,
    IMAGE_ROLES,
    column_pairs,
    plain,
    role_spelled,
    shape_roles,
)
from detscore.formats.tabular.row_sources import RowSource
from detscore.formats.tabular.shapes import shapes_in, with_missing_boxes
from detscore.formats.tabular.sheet import Sheet
from detscore.tables.arrays import Bools
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError, LooksPredicted, listed, quoted
from detscore.tables.tasks import SHAPES
from detscore.workers import ONE_THREAD, Workers


def predictions_from_arrow(
    table: pa.Table,
    source: RowSource,
    options: ReadOptions,
    shapes: Collection[str] = SHAPES,
    workers: Workers = ONE_THREAD,
    ready: Ready = NOTHING_READY,
) -> Predictions:
    """With images and classes of their own: not yet checked, nor joined to any ground truth."""
    # Passing over `score` is meant for labels that have such a column.
    pairs = [pair for pair in column_pairs(options.get("columns")) if pair != ("score", "")]
    if not (len(table) or table.num_columns):
        table = pa.table(dict.fromkeys(("image_id", "category_id", "bbox"), pa.nulls(0)))
    whole = Sheet.of(table, source, pairs, workers, ready)
    for role, title in pairs:
        is_absent = plain(title) not in map(plain, table.column_names)
        if is_absent and len(whole) and role_spelled(role) == "score" != role_spelled(title):
            raise InputError(f"--columns: {whole.source.name} has no column {quoted(title)}.")
    if "score" not in whole.roles and len(whole):
        raise InputError(
            f"{whole.source.name} has no column for the score, and mAP ranks predictions by "
            "confidence. Name it with --columns score=NAME. "
            f"It has {listed(table.column_names, 20)}."
        )
    whole.prepare_labels(*IMAGE_ROLES, *CLASS_ROLES)
    images, image = images_in(whole)
    sheet, draft = _draft(whole, _has_shape(whole), image, shapes)
    draft.score = sheet.numbers("score")[:, 0]
    predictions = replace(predictions_of(draft), images=images)
    if np.isnan(predictions.score_range[0]):
        problem = "has no score, and mAP ranks predictions by confidence."
        sheet.refuse(np.isnan(predictions.score), problem)
    if list(shapes) == ["corners"]:
        predictions = with_corners(predictions)
    return with_missing_boxes(predictions, sheet)


def truth_from_arrow(
    table: pa.Table,
    source: RowSource,
    options: ReadOptions,
    shapes: Collection[str] = SHAPES,
    workers: Workers = ONE_THREAD,
    ready: Ready = NOTHING_READY,
) -> GroundTruth:
    """Not yet checked."""
    whole = Sheet.of(table, source, column_pairs(options.get("columns")), workers, ready)
    has_shape, stored = _has_shape(whole), whole.stored
    if whole.filled("score").any() and (np.nan_to_num(whole.numbers("score"), nan=1) != 1).any():
        raise LooksPredicted(
            f"{whole.source.name} holds scores, so it looks like predictions. Give the ground "
            f"truth first, or pass over its {quoted(whole.roles['score'])} with --columns score=."
        )
    images, image = images_in(whole)
    sheet, draft = _draft(whole, has_shape, image, shapes)
    others = further_columns(whole.table, whole.roles)
    if isinstance(of_images := stored.get("image_columns"), list):
        others = others.select([each for each in others.column_names if each in of_images])
    order = np.arange(len(images), dtype=np.int32)
    draft.image_attributes = ImageAttributes(others, image.codes, has_shape, order)
    draft.has_ids, draft.sizes = images.has_ids, images.sizes
    draft.file_names = images.file_names if any(images.file_names) else None
    if not images.has_ids:
        draft.image = Labels(draft.image.codes, list(map(str, image.values)))
    draft.crowd, draft.difficult = sheet.flags("iscrowd"), sheet.flags("difficult")
    listing = read_classes(stored.get("categories"), sheet.source.name, draft.label.values)
    if listing:
        draft.names = dict(zip(listing.ids, listing.names, strict=True))
    draft.area = sheet.numbers("area")[:, 0]
    if "id" in sheet.roles:
        sheet.source.ids = sheet.table[sheet.roles["id"]]
    truth = truth_of(draft, options)
    counts = sheet.numbers("num_keypoints")[:, 0] if truth.keypoints else None
    truth = replace(truth, marked_ignore=sheet.flags("ignore"), keypoint_count=counts)
    if options.get("names") is None:
        truth = replace(truth, classes=listing or replace(truth.classes, declared=False))
    return with_missing_boxes(with_corners(truth) if "corners" in shapes else truth, sheet)


def _has_shape(sheet: Sheet) -> Bools:
    """The other rows list an image, or are blank."""
    return sheet.filled(*CLASS_ROLES, "score", *shape_roles(sheet.roles))


def _draft(
    sheet: Sheet, has_shape: Bools, image: Labels, shapes: Collection[str]
) -> tuple[Sheet, Draft]:
    if not has_shape.all():
        # Images without objects are often listed last, and then nothing need move.
        count = np.count_nonzero(has_shape)
        rows = slice(count) if has_shape[:count].all() else has_shape
        sheet, image = sheet.only(rows), Labels(image.codes[rows], image.values)
    sheet.refuse(image.codes < 0, "has no image.")
    label, names = classes_in(sheet)
    columns, normalised = shapes_in(sheet, shapes)
    sheet.source.others = RowAttributes(further_columns(sheet.table, sheet.roles))
    return sheet, Draft(
        source=sheet.source,
        image=image,
        label=label,
        shapes=columns,
        normalised=normalised,
        names=names,
    )
