"""Shapes as plain outlines, and what became of each in one image, for anything that draws."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from detscore.kernels.mask_writing import paint
from detscore.scoring.matches import FP, IGNORED, TP
from detscore.scoring.scores import Scores
from detscore.tables.arrays import Floats, Longs
from detscore.tables.detections import Predictions, Table
from detscore.tables.masks import Masks

Outcome: TypeAlias = Literal["tp", "fp", "fn", "found", "ignored"]

# Pairs of keypoints, counted from 1 as in a category's `skeleton`.
COCO_BONES = [
    [16, 14], [14, 12], [17, 15], [15, 13], [12, 13], [6, 12], [7, 13], [6, 7], [6, 8], [7, 9],
    [8, 10], [9, 11], [2, 3], [1, 2], [1, 3], [2, 4], [3, 5], [4, 6], [5, 7],
]  # fmt: skip
UNIT_SQUARE = np.array([[0.0, 0.0], [1, 0], [1, 1], [0, 1]])


class Outline(NamedTuple):
    """In the table's own coordinates: pixels, or shares of the image if it is `normalised`."""

    rings: list[Floats]
    """Closed, each (N, 2): a box, an oriented box, or a mask's parts and holes."""
    segments: Floats = np.empty((0, 2, 2))
    """A skeleton's bones."""
    points: Floats = np.empty((0, 2))
    """A pose's keypoints."""

    @property
    def vertices(self) -> Floats:
        return np.concatenate([*self.rings, self.points])


class Mark(NamedTuple):
    """A prediction is "tp", "fp" or "ignored"; a label is "found", "fn" or "ignored"."""

    outcome: Outcome
    class_name: str
    score: float | None
    """None for a label."""
    row: int
    """Of the result's `predictions`, or of its `truth`."""
    outline: Outline


def image_marks(scores: Scores, image: int, conf: float) -> list[Mark]:
    """One image's labels, then its predictions that score `conf` or more, by index of the image."""
    matches, scene = scores.matches, scores.scene
    predictions, truth = scores.predictions, scores.truth
    rows = scene.ranked.rows[scene.ranked.positions(range(image, image + 1))]
    rows = rows[predictions.score[rows] >= conf]
    found = set(matches.partner[rows[matches.code[rows] == TP]].tolist())
    positions = scene.objects.positions(range(image, image + 1))
    required = scores.outcomes.required_objects(scores.operating_lane)[positions]

    def mark(table: Table, row: int, outcome: Outcome) -> Mark:
        score = float(table.score[row]) if isinstance(table, Predictions) else None
        return Mark(
            outcome, table.classes.names[table.label[row]], score, row, outline_of(table, row)
        )

    shown: dict[int, Outcome] = {TP: "tp", FP: "fp", IGNORED: "ignored"}
    return [
        mark(truth, row, "found" if row in found else "fn" if counts else "ignored")
        for row, counts in zip(scene.objects.rows[positions].tolist(), required, strict=True)
    ] + [
        mark(predictions, row, shown[code])
        for row, code in zip(rows.tolist(), matches.code[rows].tolist(), strict=True)
        if code in shown
    ]


def outline_of(table: Table, row: int) -> Outline:
    """Of the row's richest shape. A result's tables hold only the shape that was scored."""
    if table.corners is not None:
        return Outline([table.corners[row]])
    if table.keypoints is not None and len((pose := _pose(table, row)).points):
        return pose
    if table.masks is not None and (rings := _mask_rings(table.masks[row : row + 1])):
        return Outline(rings)
    box = table.boxes_xywh[row]
    return Outline([box[:2] + UNIT_SQUARE * box[2:]])


def _pose(table: Table, row: int) -> Outline:
    assert table.keypoints is not None
    triples = table.keypoints.row(row).reshape(-1, 3)
    points, shown = triples[:, :2], triples[:, 2] > 0
    if isinstance(table, Predictions) and not shown.any():
        shown = (points[:, 0] != 0) | (points[:, 1] != 0)  # Some models leave every flag at 0.
    bones = _bones(table.classes.attribute("skeleton")[table.label[row]], len(points))
    return Outline([], points[bones[shown[bones].all(axis=1)]], points[shown])


def _bones(skeleton: Any, points: int) -> Longs:
    """The category's own, or COCO's for 17 points. Scoring ignores them, so they may be junk."""
    try:
        bones = np.array(skeleton or (COCO_BONES if points == 17 else []), np.int64).reshape(-1, 2)
    except (TypeError, ValueError, OverflowError):
        return np.empty((0, 2), np.int64)
    bones -= bones.min(initial=1) > 0  # Some tools count from 0.
    return bones[((bones >= 0) & (bones < points)).all(axis=1)]


def _mask_rings(mask: Masks) -> list[Floats]:
    if mask.has_runs[0]:
        return _traced(mask)
    rings, numbers = [], mask.numbers.row(0)
    while len(numbers):
        length = int(numbers[0])
        rings.append(numbers[1 : 1 + length // 2 * 2].reshape(-1, 2))
        numbers = numbers[1 + length :]
    return [ring for ring in rings if len(ring) > 2]


def _traced(mask: Masks) -> list[Floats]:
    from contourpy import contour_generator

    height, width = mask.sizes[0].tolist()
    pixels = np.zeros((width, height), np.uint8)
    paint(mask.reader(), 0, pixels.reshape(-1))
    xs, ys = np.flatnonzero(pixels.any(axis=1)), np.flatnonzero(pixels.any(axis=0))
    if not len(xs):
        return []
    # An empty margin closes the contours of a mask that touches the image's edge.
    patch = np.pad(pixels[xs[0] : xs[-1] + 1, ys[0] : ys[-1] + 1].T, 1)
    origin = np.array([xs[0], ys[0]]) - 0.5
    lines = contour_generator(z=patch, line_type="Separate").lines(0.5)
    return [_corners_only(np.asarray(line)[:-1]) + origin for line in lines]


def _corners_only(ring: Floats) -> Floats:
    into, out = ring - np.roll(ring, 1, axis=0), np.roll(ring, -1, axis=0) - ring
    corners: Floats = ring[into[:, 0] * out[:, 1] != into[:, 1] * out[:, 0]]
    return corners
