"""One image, with its hits, false positives and misses drawn on it."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from detscore.analysis.diagnosis.answers import Answers
from detscore.formats.disk.files import FilePath
from detscore.formats.disk.pictures import picture_paths
from detscore.present.outlines import Mark, Outcome, image_marks
from detscore.present.plots import canvas
from detscore.present.plots.canvas import INK, SKY, YELLOW, short
from detscore.present.plots.subjects import answers_of, at_overlap
from detscore.scoring.scores import Scores
from detscore.tables.arrays import Floats
from detscore.tables.catalogs import Images, Key
from detscore.tables.errors import InputError, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from PIL.Image import Image

LONGEST_SIDE = 1600
MOST_CAPTIONS, CAPTION_POINTS = 12, 7.5


class Pen(NamedTuple):
    label: str
    colour: str
    dashes: str
    width: float


# In the order of drawing, so that mistakes lie on top.
PENS: dict[Outcome, Pen] = {
    "ignored": Pen("ignored", "#bbbbbb", ":", 1.2),
    "found": Pen("label, found", "white", "-", 0.8),
    "tp": Pen("hit", SKY, "-", 1.5),
    "fn": Pen("missed", YELLOW, "--", 1.8),
    "fp": Pen("false positive", "#ff7f45", "-", 1.8),
}


def image(
    result: Scores | Answers,
    ax: "Axes | None" = None,
    *,
    image: Key | None = None,
    images: FilePath | None = None,
    conf: float | None = None,
) -> "Axes":
    """Draws the `image` with this id or file name, or else the one with most mistakes.

    Its picture is looked for beside the labels or in the folder `images`. Without one, the shapes
    are drawn on a blank frame. `conf` is by default the result's own.
    """
    answers = answers_of(result)
    catalog = answers.result.truth.images
    if not len(catalog):
        raise InputError("The labels hold no image to draw.")
    if image is None:
        index = int(next(iter(answers.confusion.worst_images), 0))
    else:
        index = _index_of(catalog, image)
    return draw_image(
        answers.result, index, picture_paths(answers.result.truth, images)[index], ax, conf
    )


def draw_image(
    scores: Scores, index: int, path: str | None, ax: "Axes | None", conf: float | None = None
) -> "Axes":
    point, catalog = scores.operating_point, scores.truth.images
    conf = point.conf if conf is None else conf
    marks = image_marks(scores, index, conf)
    picture, size = framed(path, catalog.sizes[index], marks)
    ratio = float(np.clip(size[1] / size[0], 0.3, 1.4))
    inches = 8 if ratio < 1 else 7.5 / ratio
    ax = canvas.prepared(ax, (max(inches, 6.5), inches * ratio + 1))
    ax.set(xticks=[], yticks=[], facecolor="#55595f", aspect="equal")
    ax.spines[:].set_visible(False)
    if picture:
        ax.imshow(picture, extent=(0, size[0], size[1], 0))
    scale = size if scores.truth.normalised else np.ones(2)
    _draw_marks(ax, marks, scale)
    _caption(ax, marks, scale, size, inches)
    ax.set(xlim=(0, size[0]), ylim=(size[1], 0))
    name = PurePath(catalog.file_names[index] or f"Image {catalog.keys[index]}").name
    note = f"Scores of {conf:.3g} or more, {at_overlap(scores, point.iou)}"
    if picture is None:
        note += ". The picture cannot be read." if path else ". No picture was found."
    return canvas.finished(ax, short(name, 50), note)


def _index_of(catalog: Images, wanted: Key) -> int:
    names = [PurePath(name or "") for name in catalog.file_names]
    text = os.fspath(wanted) if isinstance(wanted, PurePath) else str(wanted)
    for part in (catalog.keys, names, [n.name for n in names], [n.stem for n in names]):
        if text in (spelled := list(map(str, part))):
            return spelled.index(text)
    raise InputError(f"The labels have no image with the id or file name {quoted(wanted)}.")


def framed(
    path: str | None, size: Floats, marks: list[Mark], longest: int = LONGEST_SIDE
) -> tuple["Image | None", Floats]:
    """The reduced picture, and its frame: the stated `size`, else its own, else the marks'."""
    from detscore.formats.disk.pixels import UNREADABLE, read_rgb

    is_stated = (size > 0).all()
    if path:
        with suppress(*UNREADABLE):
            picture, own_size = read_rgb(path, size, longest)
            return picture, size if is_stated else np.array(own_size, float)
    return None, size if is_stated else _extent(marks)


def _extent(marks: list[Mark]) -> Floats:
    corners = np.concatenate([np.ones((1, 2)) / 1.02, *(mark.outline.vertices for mark in marks)])
    return np.asarray(corners.max(axis=0) * 1.02)


def _draw_marks(ax: "Axes", marks: list[Mark], scale: Floats) -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.patheffects import withStroke

    counts, entries = Counter(mark.outcome for mark in marks), []
    for outcome, pen in PENS.items():
        own = [mark.outline for mark in marks if mark.outcome == outcome]
        lines = [np.vstack([ring, ring[0]]) * scale for each in own for ring in each.rings]
        lines += [segment * scale for each in own for segment in each.segments]
        # A dark edge keeps a line visible on any picture.
        edge = withStroke(linewidth=pen.width + 1, foreground="black", alpha=0.55)
        style: dict[str, Any] = {
            "linestyle": pen.dashes,
            "linewidth": pen.width,
            "path_effects": [edge],
        }
        ax.add_collection(LineCollection(lines, color=pen.colour, zorder=2, **style))
        points = np.concatenate([np.empty((0, 2)), *(each.points for each in own)]) * scale
        ax.plot(*points.T, "o", color=pen.colour, markersize=2 * pen.width, mec="black", mew=0.3)
        if own or outcome in ("tp", "fp", "fn"):
            entries.append(
                (canvas.key_line(pen.colour, **style), f"{pen.label} ({counts[outcome]})")
            )
    canvas.add_legend(ax, [*entries[-3:], *entries[:-3]], below=True)


def _caption(ax: "Axes", marks: list[Mark], scale: Floats, size: Floats, inches: float) -> None:
    """Mistakes first, leaving out a caption that would cover another.

    A miss is captioned below and a prediction above, since the two often coincide.
    """
    line = size[0] / inches * 1.4 * CAPTION_POINTS / 72
    taken: list[tuple[float, float, float]] = []
    for mark in (each for kind in ("fp", "fn", "tp") for each in marks if each.outcome == kind):
        text = short(mark.class_name, 20) + ("" if mark.score is None else f" {mark.score:.2f}")
        vertices, width = mark.outline.vertices * scale, 0.47 * line * len(text)
        top = vertices[:, 1].max() if mark.outcome == "fn" else vertices[:, 1].min() - line
        x, y = np.clip([vertices[:, 0].min(), top], 0, size - [width, line]).tolist()
        if any(x < right and left < x + width and abs(y - at) < line for left, right, at in taken):
            continue
        box = {"facecolor": PENS[mark.outcome].colour, "edgecolor": "none", "pad": 1}
        ax.text(
            x, y + line / 2, text, va="center", size=CAPTION_POINTS, c=INK, bbox=box, clip_on=True
        )
        taken.append((x, x + width, y))
        if len(taken) == MOST_CAPTIONS:
            return
