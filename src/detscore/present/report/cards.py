"""One image of the gallery: its thumbnail, and its shapes as SVG paths."""

from base64 import b64encode
from io import BytesIO
from math import ceil
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.error_types import CODE_NAMES
from detscore.analysis.diagnosis.label_audit import Suspect
from detscore.analysis.diagnosis.score_steps import ScoreSteps
from detscore.present.diagnosis_view import ERROR_NAMES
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
            "marks": [_state(answers, steps, each) | _shape(each, scale, frame) for each in marks],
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


def _shape(mark: Mark, scale: Floats, frame: Floats) -> dict[str, Any]:
    def line(points: Floats) -> str:
        placed = np.clip(points * scale, -GRID, 2 * GRID).round().astype(int)
        moves = np.diff(placed, axis=0, prepend=0).ravel().tolist()
        return "M{} {}l".format(*moves) + (" ".join(map(str, moves[2:])) or "0 0")

    rings, segments, points = mark.outline
    closed = [line(ring[:: ceil(len(ring) / MOST_VERTICES)]) + "z" for ring in rings if len(ring)]
    percents = np.clip(mark.outline.vertices * scale / frame * 100, 0, 100)
    shape = {
        "path": "".join([*closed, *map(line, segments)]),
        "bounds": np.append(percents.min(axis=0), percents.max(axis=0)).round(1).tolist(),
    }
    return shape | {"dots": "".join(map(line, points[:, None]))} if len(points) else shape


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
