"""What a view is made of, before it is drawn for a terminal or a page."""

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple, TypeAlias


class Grid(NamedTuple):
    """A table of text. The first `text_columns` are aligned left, and the numbers right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    totals: Sequence[Sequence[str]] = ()
    """Rows under a rule. The first is emphasised."""
    text_columns: int = 1


class Paragraph(NamedTuple):
    lines: Sequence[str]
    strong: bool = False


Part: TypeAlias = Grid | Paragraph


def share(value: float, percent: bool = False) -> str:
    """A figure from 0 to 1, or a dash where it is undefined."""
    return "-" if isnan(value) else f"{100 * value:.1f}" if percent else f"{value:.3f}"


def fine_share(value: float, percent: bool = False) -> str:
    """With one more place, for figures whose small differences matter."""
    return "-" if isnan(value) else f"{100 * value:.2f}" if percent else f"{value:.4f}"


def signed(change: float, percent: bool = False) -> str:
    """A difference between figures. One that rounds to nothing has no sign."""
    size = fine_share(abs(change), percent)
    return f"{'-' if change < 0 else '+'}{size}" if size.strip("-0.") else size
