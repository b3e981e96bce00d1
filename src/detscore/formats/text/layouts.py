"""The order of a text row's columns: as the user states it, or as the data shows it."""

import re
from typing import NamedTuple

import numpy as np

from detscore.formats.joining.evidence import Reading, clear_winner, votes_for
from detscore.formats.joining.units import are_normalised
from detscore.formats.memory.boxes import as_xywh
from detscore.tables.arrays import Floats, Ints, Longs
from detscore.tables.detections import GroundTruth
from detscore.tables.errors import InputError, quoted

BOX_COLUMNS = {
    "xyxy": ("x1", "y1", "x2", "y2"),
    "xywh": ("x", "y", "w", "h"),
    "cxcywh": ("cx", "cy", "w", "h"),
}
SYNONYMS = {
    "label": "class", "cls": "class", "name": "class", "conf": "score", "confidence": "score",
    "xmin": "x1", "ymin": "y1", "xmax": "x2", "ymax": "y2", "left": "x1", "top": "y1",
    "right": "x2", "bottom": "y2", "width": "w", "height": "h", "xc": "cx", "yc": "cy",
    "x_center": "cx", "y_center": "cy",
}  # fmt: skip
TOLERATED_SHARE = 0.1
"""Of rows that a reading may make impossible. Those are then faults, or a model's junk."""
OVERHANG = 0.02
CHANCE_SHARE = 0.1


class Layout(NamedTuple):
    columns: tuple[str, ...]
    """With "class" among them, and "_" for any that is not used."""
    box_format: str

    @classmethod
    def of(cls, box_format: str, score: str = "") -> "Layout":
        """`score` is "first" or "last" among the numbers, or absent."""
        numbers = ("score",) * (score == "first") + BOX_COLUMNS[box_format]
        return cls(("class", *numbers, *("score",) * (score == "last")), box_format)

    def __str__(self) -> str:
        return ",".join(self.columns)

    def place(self, name: str) -> int:
        """Among the numbers: every column but the class."""
        return [column for column in self.columns if column != "class"].index(name)

    def coordinates(self, numbers: Floats) -> Floats:
        first, *_ = places = [self.place(name) for name in BOX_COLUMNS[self.box_format]]
        is_run = places == list(range(first, first + 4))
        return numbers[:, first : first + 4] if is_run else numbers[:, places]

    def boxes(self, numbers: Floats) -> Floats:
        return as_xywh(self.coordinates(numbers), self.box_format, "boxes")


def parse_layout(text: str, option: str) -> Layout:
    """
    >>> str(parse_layout("label conf left top width height", "--pred-format"))
    'class,score,x,y,w,h'
    """
    columns = [SYNONYMS.get(word, word) for word in re.split(r"[,\s]+", text.strip().lower())]
    corner = {"x1": "x", "y1": "y"} if "w" in columns else {"x": "x1", "y": "y1"}
    columns = [corner.get(column, column) for column in columns]
    used = sorted(column for column in columns if column not in ("_", "score", "difficult"))
    for box_format, box in BOX_COLUMNS.items():
        if used == sorted(("class", *box)) and columns.count("score") < 2:
            return Layout(tuple(columns), box_format)
    raise InputError(
        f"{option} {quoted(text)} is no layout. It needs class, and x1,y1,x2,y2 or x,y,w,h or "
        "cx,cy,w,h; it may have score, difficult, and _ for a column to skip."
    )


def possible_layouts(layouts: list[Layout], numbers: Floats) -> list[Layout]:
    """Those under which the rows are boxes in an image, and scores from 0 to 1 if any has such."""
    sample = numbers[:: len(numbers) // 5000 + 1]
    if "score" in layouts[0].columns:
        scores = [sample[:, layout.place("score")] for layout in layouts]
        bounded = [((score >= 0) & (score <= 1)).mean() > 1 - TOLERATED_SHARE for score in scores]
        layouts = [each for each, fits in zip(layouts, bounded, strict=True) if fits] or layouts
    return [layout for layout in layouts if _misfits(layout, sample) <= TOLERATED_SHARE]


def _misfits(layout: Layout, numbers: Floats) -> float:
    boxes = layout.boxes(numbers)
    corner, size = boxes[:, :2], boxes[:, 2:]
    wrong = size < 0
    if "score" not in layout.columns:  # A model's boxes may leave the image.
        is_share = are_normalised(layout.coordinates(numbers))
        wrong |= corner < -(OVERHANG if is_share else 1 + OVERHANG * np.abs(size))
        wrong |= is_share & (corner + size > 1 + OVERHANG)
    return float(wrong.any(axis=1).mean())


def layout_of_labels(usual: Layout, numbers: Floats, name: str) -> Layout:
    """The `usual` one unless the rows rule it out, and then the one that they leave."""
    possible = possible_layouts([Layout.of(box_format) for box_format in BOX_COLUMNS], numbers)
    if usual in possible or not possible:
        return usual
    if len(possible) > 1:
        raise undecided(possible, name, "--gt-format")
    return possible[0]


def supported_layout(
    possible: list[Layout],
    usual: Layout,
    numbers: Floats,
    truth: GroundTruth,
    image: Ints,
    name: str,
) -> Layout | None:
    """The one that the labelled boxes bear out.

    None if nothing speaks against the `usual` one, as for an untrained model or the wrong split.
    """

    def reading(layout: Layout) -> Reading:
        is_share = are_normalised(layout.coordinates(numbers))
        power = int(is_share) - int(truth.normalised)

        def read(rows: Longs) -> tuple[Floats, None]:
            scale = np.tile(truth.images.sizes[image[rows]], 2) ** power
            return layout.boxes(numbers[rows]) * scale, None

        return read

    votes, voters = votes_for([reading(layout) for layout in possible], truth, image)
    winner = clear_winner(votes)
    # Some boxes meet a label by chance under any reading.
    contests = usual not in possible or votes.max() > max(
        CHANCE_SHARE * voters, 2 * votes[possible.index(usual)]
    )
    if winner is not None and (contests or possible[winner] == usual):
        return possible[winner]
    if contests:
        raise undecided(possible, name, "--pred-format")
    return None


def undecided(layouts: list[Layout], name: str, option: str) -> InputError:
    return InputError(
        f"The columns of {name} may be {' or '.join(sorted(map(str, layouts)))}, and the data does "
        f"not show which. Say which with {option}, such as {option} {layouts[0]}."
    )
