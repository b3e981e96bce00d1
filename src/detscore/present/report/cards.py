"""One image of the gallery: its thumbnail, and its shapes as SVG paths."""

from base64 import b64encode
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from math import ceil
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.error_types import CODE_NAMES
from detscore.analysis.diagnosis.label_audit import Suspect
from detscore.analysis.diagnosis.score_steps import ScoreSteps
from detscore.present.names import ERROR_NAMES
from detscore.present.outlines import Mark, image_marks
from detscore.present.plots.pictures import framed
from detscore.present.report.privacy import last_part
from detscore.present.report.slider import changes, count_cells, score_text
from detscore.present.terminal import printable
from detscore.tables.arrays import Floats
from detscore.tables.catalogs import Images

if TYPE_CHECKING:
    from PIL.Image import Image

GRID = 1000  # Along the longer side.
MOST_WEAK_PREDICTIONS = 20
MOST_VERTICES = 100
JPEG_QUALITY = 70
SUSPECT_NAMES = {
    "missing": "missing label",
    "wrong_class": "mislabelled class",
    "loose_box": "loose label",
    "duplicate": "repeated label",
}


class Card(NamedTuple):
    data: dict[str, Any]
    objects: dict[int, int]
    predictions: dict[int, int]
    """From a row of the result's table to its place among the card's marks."""


def image_name(images: Images, index: int) -> str:
    key = images.keys[index]
    return last_part(images.file_names[index] or (key if isinstance(key, str) else f"Image {key}"))


def make_card(answers: Answers, steps: ScoreSteps, image: int, path: str | None, side: int) -> Card:
    """`side` is the thumbnail's longer one."""
    result = answers.result
    floor, cut = _weakest_drawn(answers, steps, image)
    marks = image_marks(result, image, floor)
    picture, size = framed(path, result.truth.images.sizes[image], marks, side)
    scale = GRID / size.max() * (size if result.truth.normalised else np.ones(2))
    frame = np.maximum(GRID * size / size.max(), 1)
    card = Card(
        {
            "name": printable(image_name(result.truth.images, image)),
            "frame": frame.round().tolist(),
            "picture": picture and _thumbnail(picture),
            "counts": changes(map(count_cells, steps.of_image(image))),
            "cut": cut,
            "marks": [
                _state(answers, steps, mark) | shape
                for mark, shape in zip(marks, _shapes(marks, scale, frame), strict=True)
            ],
        },
        {mark.row: at for at, mark in enumerate(marks) if mark.score is None},
        {mark.row: at for at, mark in enumerate(marks) if mark.score is not None},
    )
    audit = answers.suspect_labels
    for rank in np.flatnonzero(
        np.isin(audit.object, list(card.objects))
        | np.isin(audit.prediction, list(card.predictions))
    ).tolist():
        at = card.objects.get(audit.object[rank], card.predictions.get(audit.prediction[rank]))
        card.data["marks"][at]["doubt"] = printable(_doubt(audit[rank]))
    return card


def _weakest_drawn(answers: Answers, steps: ScoreSteps, image: int) -> tuple[float, int]:
    """The lowest score to draw, and the last step that keeps a prediction below it, or -1."""
    ranked, score = answers.result.scene.ranked, answers.result.predictions.score
    rows = ranked.rows[ranked.positions(range(image, image + 1))]
    needed = np.fmin(answers.confusion.conf, answers.ledger.confident_score)
    weak = np.sort(score[rows][score[rows] < needed])[::-1]
    floor = weak[MOST_WEAK_PREDICTIONS - 1] if len(weak) > MOST_WEAK_PREDICTIONS else -np.inf
    return floor, int(steps.last_kept[rows[score[rows] < floor]].max(initial=-1))


def _state(answers: Answers, steps: ScoreSteps, mark: Mark) -> dict[str, Any]:
    """Up to the step `until`, a prediction is kept and a label is found."""
    name = printable(mark.class_name)
    if mark.score is None:
        kind = "ignored" if mark.outcome == "ignored" else "label"
        return {"kind": kind, "text": name, "until": int(steps.last_found[mark.row])}
    state = {
        "kind": "absorbed" if mark.outcome == "ignored" else mark.outcome,
        "text": f"{name} {score_text(mark.score)}",
        "until": int(steps.last_kept[mark.row]),
    }
    error = ERROR_NAMES.get(CODE_NAMES[answers.errors.code[mark.row]])
    return state | {"error": error} if error else state


def _shapes(marks: list[Mark], scale: Floats, frame: Floats) -> Iterator[dict[str, Any]]:
    """All are placed at once, since NumPy is slow on four corners at a time."""
    if not marks:
        return
    vertices = [mark.outline.vertices for mark in marks]
    percents = np.clip(np.concatenate(vertices) * scale / frame * 100, 0, 100)
    starts = np.cumsum([0, *map(len, vertices[:-1])])
    bounds = np.hstack([end.reduceat(percents, starts) for end in (np.minimum, np.maximum)])
    strokes = [
        (
            [ring[:: ceil(len(ring) / MOST_VERTICES)] for ring in rings if len(ring)],
            list(segments),
            list(points[:, None]),
        )
        for rings, segments, points in (mark.outline for mark in marks)
    ]
    paths = _paths([line for own in strokes for kind in own for line in kind], scale)
    for (rings, bones, dots), box in zip(strokes, bounds.round(1).tolist(), strict=True):
        closed = "".join(path + "z" for path in islice(paths, len(rings)))
        shape = {"path": closed + "".join(islice(paths, len(bones))), "bounds": box}
        yield shape | {"dots": "".join(islice(paths, len(dots)))} if dots else shape


def _paths(lines: list[Floats], scale: Floats) -> Iterator[str]:
    """Each as SVG: its first point, and the moves from there."""
    placed = np.clip(np.concatenate(lines) * scale, -GRID, 2 * GRID).round().astype(int)
    points, moves, start = placed.tolist(), np.diff(placed, axis=0).ravel().tolist(), 0
    for line in lines:
        own = moves[2 * start : 2 * (start + len(line) - 1)] or (0, 0)
        yield "M{} {}l".format(*points[start]) + " ".join(map(str, own))
        start += len(line)


def _doubt(suspect: Suspect) -> str:
    words = SUSPECT_NAMES[suspect.kind] + "?"
    if suspect.kind == "wrong_class":
        words += f" The model sees {suspect.suggested_class}."
    return words if suspect.source is None else f"{words} Record {last_part(suspect.source)}"


def _thumbnail(picture: "Image") -> str:
    picture.info.clear()  # Pillow would copy the original's comment, which may name a path.
    stream = BytesIO()
    picture.save(stream, "JPEG", quality=JPEG_QUALITY, optimize=True)
    return "data:image/jpeg;base64," + b64encode(stream.getvalue()).decode()
