"""YOLO's rows of polygons, oriented boxes and poses. Plain boxes are read as any text is."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from detscore.formats.building import without_scores
from detscore.formats.joining.labels import Labels
from detscore.formats.memory.boxes import as_xywh
from detscore.formats.outlines import oriented_columns, polygon_hulls, polygon_masks_in_place
from detscore.formats.text.rows import TextRows
from detscore.tables.arrays import Floats
from detscore.tables.ragged import Ragged

COCO_POSE = (17, 3)
FEWEST_TO_TELL_POSES = 10


class YoloShapes(NamedTuple):
    kind: str
    label: Labels
    columns: dict[str, Any]
    score: Floats | None = None


def labelled_shapes(
    rows: TextRows, shapes: Collection[str], kind: str, skeleton: tuple[int, int] | None
) -> YoloShapes:
    """`kind` is what the user said, if anything, and `skeleton` the data set's `kpt_shape`."""
    if skeleton is None and kind not in ("segment", "obb"):
        skeleton = _skeleton_of(rows, expected=kind == "pose" or list(shapes) == ["keypoints"])
    if skeleton:  # Whatever the task, the keypoints show how to read predicted rows.
        columns = _poses(rows, skeleton, ["keypoints"], scored=False)
        return YoloShapes("pose", rows.classes(0, 1), columns)
    counts = rows.counts - 1
    rows.refuse(
        (counts < 4) | (counts % 2 == 1) | (rows.worded > 1),
        "a class and then a box (cx cy w h) or a polygon (x y x y x y ...)",
    )
    is_box = counts == 4
    fields, label = rows.fields, rows.classes(0, 1)  # Polygons' lengths will replace the classes.
    polygons = Ragged(fields.values, fields.starts + 1, fields.stops).only(~is_box)
    columns = {"boxes_xywh": polygon_hulls(polygons)}
    columns["boxes_xywh"][is_box] = as_xywh(rows[is_box].numbers(1, 4), "cxcywh", "boxes")
    masks = {"masks": polygon_masks_in_place(polygons)} if "masks" in shapes else {}
    if kind == "segment" or not (counts == 8).all():
        rows.refuse((counts != 8) & (kind == "obb"), "a class and then four corners (x y)")
        return YoloShapes("segment", label, columns | masks)
    return YoloShapes("obb", label, oriented_columns(rows.numbers(1, 8)) | masks)


def predicted_shapes(
    rows: TextRows, shapes: Collection[str], kind: str, points: int | None
) -> YoloShapes:
    """`points` is the number of keypoints that the labels have, if they have any."""
    counts = rows.counts - 1
    usual = int(np.bincount(counts).argmax())
    if kind == "pose" and not points:
        points = (usual - 5) // 3
    skeletons = (
        [(points, 3), (points, 2)] if points else [COCO_POSE] * (counts == usual).all().item()
    )
    for skeleton in skeletons if kind not in ("segment", "obb") else []:
        size = 4 + skeleton[0] * skeleton[1]
        if usual == size and points:
            raise without_scores(rows.place(0))
        if usual == size + 1:
            columns = _poses(rows, skeleton, shapes, scored=True)
            return YoloShapes("pose", rows.classes(0, 1), columns, rows.numbers(usual, 1)[:, 0])
    if (counts % 2 == 0).mean() > 0.5:
        raise without_scores(rows.place(int((counts % 2).argmin())))
    rows.refuse(
        (counts % 2 == 0) | (rows.worded > 1), "a class, a polygon (x y x y ...) and a score"
    )
    fields, label = rows.fields, rows.classes(0, 1)
    score = fields.values[fields.stops - 1]
    if (counts == 9).all() and kind != "segment" and list(shapes) != ["masks"]:
        return YoloShapes("obb", label, oriented_columns(rows.numbers(1, 8)), score)
    polygons = Ragged(fields.values, fields.starts + 1, fields.stops - 1)
    columns = {"boxes_xywh": polygon_hulls(polygons)}
    if "masks" in shapes:
        masks = polygon_masks_in_place(polygons)
        masks.forms[:] = masks.forms.max()  # A mask with no pixels is saved with no vertices.
        return YoloShapes("segment", label, {**columns, "masks": masks}, score)
    return YoloShapes("segment", label, columns, score)


def _skeleton_of(rows: TextRows, *, expected: bool) -> tuple[int, int] | None:
    """Poses have rows of one length, with a flag of 0, 1 or 2 for each point or with none."""
    size = int(np.bincount(rows.counts).argmax()) - 5
    alike = rows[rows.counts == size + 5]
    if size < 2 or len(alike) < 0.9 * len(rows):
        return None
    numbers = alike.numbers(1, size + 4)
    flags = numbers[:, 6::3]
    if (
        size % 3 == 0
        and ((flags == 0) | (flags == 1) | (flags == 2)).all()
        and (size % 2 or flags.max() > 1 or expected)
    ):
        return size // 3, 3
    if size % 2:
        return None
    # Without flags, only that the points stay in their box tells a pose from a polygon.
    centre, extent, points = numbers[:, None, :2], numbers[:, None, 2:4], numbers[:, 4:]
    points = points.reshape(len(numbers), -1, 2)
    inside = (np.abs(points - centre) <= 0.55 * extent) | (points <= 0)
    in_image = np.abs(centre - 0.5) + extent / 2 <= 0.52
    is_pose = (
        size != 4 and len(alike) >= FEWEST_TO_TELL_POSES and inside.mean() > 0.95 and in_image.all()
    )
    return (size // 2, 2) if expected or is_pose else None


def _poses(
    rows: TextRows, skeleton: tuple[int, int], shapes: Collection[str], *, scored: bool
) -> dict[str, Any]:
    count, depth = skeleton
    rows.refuse(
        (rows.counts != 5 + count * depth + scored) | (rows.worded > 1),
        f"a class, a box{',' if scored else ' and'} {count} keypoints of {depth} numbers each"
        f"{' and a score' if scored else ''}",
    )
    columns: dict[str, Any] = {"boxes_xywh": as_xywh(rows.numbers(1, 4), "cxcywh", "boxes")}
    if "keypoints" in shapes:
        points = np.empty((len(rows), count, 3))
        points[:, :, :depth] = rows.numbers(5, count * depth).reshape(-1, count, depth)
        if depth == 2:  # A point that is not labelled has a negative coordinate.
            points[:, :, 2] = (points[:, :, :2] >= 0).all(axis=2)
        columns["keypoints"] = Ragged.from_rows(points)
    return columns
