"""The look that all plots share."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from detscore.present.plots.fonts import families_for
from detscore.present.terminal import printable
from detscore.tables.optional_libraries import require_libraries

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart under every common kind of colour blindness.
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PINK, SKY, YELLOW = "#cc79a7", "#56b4e9", "#f0e442"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PINK, SKY)
INK, MUTED, FAINT = "#222222", "#6b6b6b", "#e4e4e4"
SIZE = (7.2, 4.4)
ROW_HEIGHT = 0.2
MOST_NAMED_ROWS, NAMES_AMONG_MANY = 80, 30
LONGEST_NAME = 28
OWN = "detscore"
"""Marks the axes of a figure that is ours to resize."""


def require_matplotlib() -> None:
    require_libraries("Plotting", "matplotlib")


def new_axes(*, shown: bool = False) -> "Axes":
    """On a figure of its own. pyplot knows of it only if it is to be `shown`."""
    require_matplotlib()
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    if shown:
        from matplotlib.pyplot import figure as make
    else:
        from matplotlib.figure import Figure as make  # type: ignore[assignment]

    figure = make(layout=ConstrainedLayoutEngine(h_pad=0.12, w_pad=0.12), facecolor="white")
    ax: Axes = figure.add_subplot(gid=OWN, facecolor="white")
    return ax


def prepared(ax: "Axes | None", size: tuple[float, float] = SIZE) -> "Axes":
    # A notebook shows only the figures that pyplot knows.
    ax = ax or new_axes(shown="ipykernel" in sys.modules)
    if ax.get_gid() == OWN:
        ax.figure.figure.set_size_inches(size)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(MUTED)
    ax.tick_params(colors=MUTED, labelcolor=INK, labelsize=9, length=3)
    ax.grid(True, color=FAINT, linewidth=0.7)
    ax.set_axisbelow(True)
    return ax


def prepared_rows(
    ax: "Axes | None", names: Sequence[str], row_height: float = ROW_HEIGHT
) -> "Axes":
    """With a row for each name, from the top. Of very many, some are named at even steps."""
    count = len(names)
    shown = count if count <= MOST_NAMED_ROWS else NAMES_AMONG_MANY
    named = np.linspace(0, count - 1, shown).round().astype(int)
    ax = prepared(ax, (SIZE[0], 1.6 + row_height * max(shown, 2)))
    ax.set_yticks(named, [names[row] for row in named])
    ax.set_ylim(max(count, 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0 if shown == count else 3)
    ax.grid(False, axis="y")
    return ax


def short(name: str, longest: int = LONGEST_NAME) -> str:
    """Cut in the middle, since long names tend to differ at an end.

    >>> short("a long name with a variant", 12)
    'a long…riant'
    """
    text = printable(name)
    if not text.isascii() and any(ord(letter) >= 0x2E80 for letter in text):
        longest = longest * 3 // 5  # Chinese, Japanese and Korean letters are wide.
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"


def add_legend(ax: "Axes", entries: Sequence[tuple[Any, str]], *, below: bool = False) -> None:
    """Outside the axes, where it hides nothing."""
    handles: list[Artist] = [handle for handle, _ in entries]
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
    if below:
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": len(entries)}
    # Labels are set afterwards, or matplotlib would drop those that begin with an underscore.
    legend = ax.legend(
        handles, ["-"] * len(entries), frameon=False, fontsize=9, labelcolor=INK, **place
    )
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label)


def key_line(colour: str, **style: Any) -> "Artist":
    from matplotlib.lines import Line2D

    return Line2D([], [], color=colour, **style)


def say(ax: "Axes", message: str) -> None:
    """In the middle of a plot that has nothing to show."""
    ax.text(0.5, 0.5, message, ha="center", va="center", color=MUTED, transform=ax.transAxes)


def finished(ax: "Axes", title: str, note: str = "", x: str = "", y: str = "") -> "Axes":
    """Adds the words, and makes all text plain, in fonts that have its letters."""
    from matplotlib.text import Text

    # Without `y`, matplotlib measures every tick label again to place the title.
    pad = 20 if note else 8
    ax.set_title(title, loc="left", y=1, pad=pad, color=INK, fontsize=11, weight="bold")
    offset: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    ax.annotate(note, (0, 1), (0, 7), color=MUTED, fontsize=8.5, **offset)
    ax.set_xlabel(x, color=INK, fontsize=9.5)
    ax.set_ylabel(y, color=INK, fontsize=9.5)
    for text in ax.findobj(Text):
        text.set(parse_math=False, usetex=False, fontfamily=families_for(text.get_text()))
    return ax
