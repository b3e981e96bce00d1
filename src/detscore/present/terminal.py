"""Draws views as aligned text. Numbers are never wrapped or cut, however narrow the terminal."""

from collections.abc import Callable, Iterable, Sequence
from unicodedata import category

from detscore.present.layout import Grid, Part

WIDEST_NAME = 48


def printable(text: str) -> str:
    """Spells out control characters, which a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(
        letter if letter.isprintable() or category(letter) == "Zs" else ascii(letter)[1:-1]
        for letter in text
    )


def as_text(parts: Iterable[Part], emphasise: Callable[[str], str] = str) -> str:
    blocks = []
    for part in parts:
        if isinstance(part, Grid):
            blocks.append("\n".join(_grid_lines(part, emphasise)))
        else:
            text = "\n".join(map(printable, part.lines))
            blocks.append(emphasise(text) if part.strong else text)
    return "\n\n".join(blocks)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _grid_lines(grid: Grid, emphasise: Callable[[str], str]) -> list[str]:
    table = [[printable(cell) for cell in row] for row in (grid.header, *grid.rows, *grid.totals)]
    # One very long name pushes its own row aside, and leaves the others readable.
    widths = [
        max(width for cell in column if (width := _width(cell)) <= WIDEST_NAME)
        for column in zip(*table, strict=True)
    ]

    def line(row: Sequence[str]) -> str:
        cells = []
        for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - _width(cell))
            cells.append(cell + padding if column < grid.text_columns else padding + cell)
        return "  ".join(cells).rstrip()

    header, *body = map(line, table)
    rule = "-" * (sum(widths) + 2 * (len(widths) - 1))
    rows, totals = body[: len(grid.rows)], body[len(grid.rows) :]
    lines = [header, *([rule, *rows] if rows else [])]
    return [*lines, rule, emphasise(totals[0]), *totals[1:]] if totals else lines
