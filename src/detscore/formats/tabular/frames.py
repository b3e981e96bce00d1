"""Turns an Arrow table with a row for each shape into ground truth or predictions."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from detscore.formats.building import Draft, predictions_of, truth_of
from detscore.formats.coco.catalogs import read_classes
from detscore.formats.joining.file_names import is_picture
from detscore.formats.joining.labels import Labels
from detscore.formats.joining.units import are_normalised
from detscore.formats.memory.boxes import as_xywh
from detscore.formats.options import ReadOptions
from detscore.formats.outlines import oriented_columns, quadrilaterals, rotated_corners
from detscore.formats.tabular import nested
from detscore.formats.tabular.attributes import ImageAttributes, RowAttributes, further_columns
from detscore.formats.tabular.roles import (
    BOX_LAYOUTS,
    BOX_PREFIXES,
    OTHER_SHAPES,
    VERTICES,
    box_layout,
    column_pairs,
    find_roles,
    lacking,
    plain,
    role_spelled,
)
from detscore.formats.tabular.row_sources import Ready, RowSource
from detscore.formats.tabular.sheet import Sheet
from detscore.tables.arrays import Bools, Floats
from detscore.tables.catalogs import Images, Key
from detscore.tables.detections import AnyTable, GroundTruth, Predictions
from detscore.tables.errors import InputError, listed, quoted
from detscore.tables.sources import Source
from detscore.tables.tasks import SHAPES
from detscore.workers import Workers

MEASURABLE = ("segmentation", "counts", "keypoints")
ONE_THREAD = Workers(1)


def predictions_from_arrow(
    table: pa.Table,
    name: str | RowSource,
    options: ReadOptions,
    shapes: Collection[str] = SHAPES,
    workers: Workers = ONE_THREAD,
    ready: Ready | None = None,
) -> Predictions:
    """With images and classes of their own: not yet checked, nor joined to any ground truth."""
    # Passing over `score` is meant for labels that have such a column.
    pairs = [pair for pair in column_pairs(options.get("columns")) if pair != ("score", "")]
    if not (len(table) or table.num_columns):
        table = pa.table(dict.fromkeys(("image_id", "category_id", "bbox"), pa.nulls(0)))
    whole = _sheet(table, name, pairs, workers, ready)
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
    whole.prepare_labels("image_id", "file_name", "category_id", "category_name")
    images, image = _images(whole)
    sheet, draft = _draft(whole, _has_shape(whole), image, shapes)
    draft.score = sheet.numbers("score")[:, 0]
    sheet.refuse(np.isnan(draft.score), "has no score, and mAP ranks predictions by confidence.")
    predictions = replace(predictions_of(draft), images=images)
    if list(shapes) == ["corners"]:
        predictions = _with_corners(predictions)
    return _with_boxes(predictions, sheet)


def truth_from_arrow(
    table: pa.Table,
    name: str | RowSource,
    options: ReadOptions,
    shapes: Collection[str] = SHAPES,
    workers: Workers = ONE_THREAD,
    ready: Ready | None = None,
) -> GroundTruth:
    """Not yet checked."""
    whole = _sheet(table, name, column_pairs(options.get("columns")), workers, ready)
    has_shape, stored = _has_shape(whole), whole.stored
    if whole.filled("score").any() and (np.nan_to_num(whole.numbers("score"), nan=1) != 1).any():
        raise InputError(
            f"{whole.source.name} holds scores, so it looks like predictions. Give the ground "
            f"truth first, or pass over its {quoted(whole.roles['score'])} with --columns score=."
        )
    images, image = _images(whole)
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
    draft.crowd, draft.difficult = _flags(sheet, "iscrowd"), _flags(sheet, "difficult")
    listing = read_classes(stored.get("categories"), sheet.source.name, draft.label.values)
    if listing:
        draft.names = dict(zip(listing.ids, listing.names, strict=True))
    if "id" in sheet.roles:
        sheet.source.ids = sheet.table[sheet.roles["id"]]
    truth = truth_of(draft, options)
    counts = sheet.numbers("num_keypoints")[:, 0] if truth.keypoints else None
    truth = replace(
        truth,
        area=sheet.numbers("area")[:, 0],
        marked_ignore=_flags(sheet, "ignore"),
        keypoint_count=counts,
    )
    if options.get("names") is None:
        truth = replace(truth, classes=listing or replace(truth.classes, declared=False))
    return _with_boxes(_with_corners(truth) if "corners" in shapes else truth, sheet)


def _flags(sheet: Sheet, role: str) -> Bools:
    """Open Images has -1 for unknown."""
    return sheet.numbers(role)[:, 0] > 0 if role in sheet.roles else np.zeros(len(sheet), bool)


def _sheet(
    table: pa.Table,
    name: str | RowSource,
    pairs: list[tuple[str, str]],
    workers: Workers,
    ready: Ready | None,
) -> Sheet:
    source = RowSource(Source(name, "table")) if isinstance(name, str) else name
    for at, field in reversed(list(enumerate(table.schema))):
        if pa.types.is_struct(field.type) and plain(field.name) in (*BOX_PREFIXES, "attributes"):
            parts, table = table.select([at]).flatten(), table.remove_column(at)
            for title, column in zip(parts.column_names, parts.columns, strict=True):
                table = table.append_column(title, column)
    titles = source.titles = table.column_names
    roles = find_roles(titles, pairs)
    if problem := lacking(roles):
        raise InputError(
            f"{source.name} has no column for {problem}. It has {listed(titles, 20) or 'none'}."
        )
    if twice := [title for title in roles.values() if titles.count(title) > 1]:
        raise InputError(f"{source.name} has more than one column called {quoted(twice[0])}.")
    return Sheet(table, roles, source, workers, ready or {})


def _one_for_each(sheet: Sheet, keys: Labels, role: str, noun: str) -> list[Any]:
    """The value that each key has in another column, which its rows must agree on or omit."""
    if role not in sheet.roles:
        return [None] * len(keys.values)
    given = sheet.labels(role)
    stated = (given.codes >= 0) & (keys.codes >= 0)
    codes = np.full(len(keys.values) + 1, -1, np.int32)
    codes[keys.codes[stated][::-1]] = given.codes[stated][::-1]
    sheet.refuse(
        stated & (codes[keys.codes] != given.codes),
        f"gives its {noun} another {sheet.roles[role]} than an earlier row does. If that column "
        f"means something else, give --columns {role}= to pass over it.",
    )
    return [None if code < 0 else given.values[code] for code in codes[:-1].tolist()]


def _images(sheet: Sheet) -> tuple[Images, Labels]:
    """In the order of their first rows, with or without shapes."""
    role = "image_id" if "image_id" in sheet.roles else "file_name"
    image = sheet.labels(role)
    names = [key for key in image.values if isinstance(key, str)]
    is_id = plain(sheet.roles[role]).endswith("id") and not any(map(is_picture, names))
    file_names = _one_for_each(sheet, image, "file_name", "image")
    sizes = np.full((len(image.values), 2), np.nan)
    if sheet.roles.keys() >= {"image_width", "image_height"}:
        stated = sheet.numbers("image_width", "image_height")
        known = (stated > 0).all(axis=1) & np.isfinite(stated).all(axis=1) & (image.codes >= 0)
        sizes[image.codes[known][::-1]] = stated[known][::-1]
        sheet.refuse(
            known & (sizes[image.codes] != stated).any(axis=1) if len(sizes) else known,
            "gives its image another size than an earlier row does. If those columns mean "
            "something else, give --columns image_width= to pass over them.",
        )
    has_ids = sheet.stored.get("image_ids", role == "image_id" and (is_id or not names))
    names_as_text = [None if name is None else str(name) for name in file_names]
    return Images(image.values, names_as_text, sizes, has_ids=bool(has_ids)), image


def _classes(sheet: Sheet) -> tuple[Labels, dict[Key, str] | None]:
    """Each row's class, and the classes' names where the table has ids too."""
    label = sheet.labels("category_id" if "category_id" in sheet.roles else "category_name")
    sheet.refuse(label.codes < 0, "has no class.")
    title = sheet.roles.get("category_name")
    is_named = not all(isinstance(key, int) for key in label.values)
    if "category_id" not in sheet.roles or not title or (is_named and plain(title) == "name"):
        return label, None
    names = _one_for_each(sheet, label, "category_name", "class")
    if all(isinstance(name, int | None) for name in names):
        return label, None
    return label, {
        key: str(key if name is None else name)
        for key, name in zip(label.values, names, strict=True)
    }


def _has_shape(sheet: Sheet) -> Bools:
    """The other rows list an image, or are blank."""
    return sheet.filled(
        "category_id", "category_name", "score", *box_layout(sheet.roles), *OTHER_SHAPES
    )


def _draft(
    sheet: Sheet, has_shape: Bools, image: Labels, shapes: Collection[str]
) -> tuple[Sheet, Draft]:
    if not has_shape.all():
        sheet, image = sheet.only(has_shape), Labels(image.codes[has_shape], image.values)
    sheet.refuse(image.codes < 0, "has no image.")
    label, names = _classes(sheet)
    columns, normalised = _shapes(sheet, shapes)
    sheet.source.others = RowAttributes(further_columns(sheet.table, sheet.roles))
    return sheet, Draft(
        source=sheet.source,
        image=image,
        label=label,
        shapes=columns,
        normalised=normalised,
        names=names,
    )


def _shapes(sheet: Sheet, wanted: Collection[str]) -> tuple[dict[str, Any], bool]:
    """The columns of shapes, with NaN for a missing box, and whether they are normalised."""
    roles, layout = sheet.roles, box_layout(sheet.roles)
    if len(layout) > 1:
        numbers = sheet.numbers(*layout)
    else:
        numbers = (
            nested.fixed_lists(sheet, layout[0], 4) if layout else np.full((len(sheet), 4), np.nan)
        )
    boxes = numbers
    if layout and BOX_LAYOUTS[layout] != "xywh":
        boxes = as_xywh(numbers, BOX_LAYOUTS[layout], sheet.source.name)
    corners = _corners(sheet, boxes)
    columns: dict[str, Any] = {"boxes_xywh": boxes}
    if corners is not None:
        columns = oriented_columns(corners)
    if roles.keys() & {*MEASURABLE} and len(sheet) and np.isnan(columns["boxes_xywh"].min()):
        wanted = SHAPES
    if {"masks", "corners"} & {*wanted} and roles.keys() & {"segmentation", "counts"}:
        columns["masks"] = nested.masks_in(sheet)
    if "keypoints" in wanted and "keypoints" in roles:
        columns["keypoints"] = nested.number_lists(sheet, "keypoints")
    stored = sheet.stored.get("normalised")
    if stored is not None or layout == ("bbox",) or not len(sheet):
        return columns, bool(stored)
    normalised = are_normalised(columns["boxes_xywh"])
    if normalised and layout == ("x", "y", "w", "h"):
        raise InputError(
            f"{sheet.source.name} has normalised x and y, which may be a box's centre or its "
            f"corner. Give --columns cx={roles['x']},cy={roles['y']} or "
            f"--columns xmin={roles['x']},ymin={roles['y']}."
        )
    masks = columns.get("masks")
    if normalised and masks and len(masks.numbers.values):
        outlined = masks.numbers.lengths > 0
        is_whole = (
            masks.numbers.values[masks.numbers.starts * outlined] == masks.numbers.lengths - 1
        )
        sheet.refuse(
            outlined & ~is_whole, "has a normalised box, but a mask that is not one polygon."
        )
    return columns, normalised


def _corners(sheet: Sheet, boxes_xywh: Floats) -> Floats | None:
    roles = sheet.roles
    if "x4" in roles:
        return sheet.numbers(*VERTICES)
    if "corners" in roles:
        return nested.fixed_lists(sheet, "corners", 8)
    if "rbox" in roles:
        return rotated_corners(nested.fixed_lists(sheet, "rbox", 5))
    if "angle_radians" in roles:
        angles = sheet.numbers("angle_radians")
    elif "angle_degrees" in roles:
        angles = np.radians(sheet.numbers("angle_degrees"))
    else:
        return None
    sides = boxes_xywh[:, 2:]
    return rotated_corners(np.hstack([boxes_xywh[:, :2] + sides / 2, sides, angles]))


def _with_corners(table: AnyTable) -> AnyTable:
    if table.corners is not None or not table.masks:
        return table
    return replace(table, corners=quadrilaterals(table.masks))


def _with_boxes(table: AnyTable, sheet: Sheet) -> AnyTable:
    """A row without a box takes the one around its mask or its keypoints."""
    if not (len(table) and np.isnan(table.boxes_xywh.min())):
        return table
    from detscore.tables.measuring import with_boxes

    gaps = np.isnan(table.boxes_xywh)
    missing = np.asarray(gaps.all(axis=1) & (table.corners is None))
    sheet.refuse(~missing & gaps.any(axis=1), "has a box that lacks a number, or holds NaN.")
    return with_boxes(table, missing, sheet.workers)
