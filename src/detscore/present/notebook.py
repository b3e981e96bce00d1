"""Draws views as HTML for notebooks."""

from collections.abc import Iterable, Sequence
from html import escape

from detscore.present.layout import Grid, Part
from detscore.present.terminal import printable


def as_html(parts: Iterable[Part]) -> str:
    # These classes keep MathJax from reading a name such as $x_1$ as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_part, parts))}</div>'


def _text(text: str) -> str:
    return escape(printable(text))


def _part(part: Part) -> str:
    if not isinstance(part, Grid):
        text = "<br>".join(map(_text, part.lines))
        return f"<p><b>{text}</b></p>" if part.strong else f"<p>{text}</p>"

    def row(cells: Sequence[str], tag: str) -> str:
        sides = ["left"] * part.text_columns + ["right"] * len(cells)
        return "<tr>{}</tr>".format(
            "".join(
                f'<{tag} style="text-align:{side}">{_text(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=False)
            )
        )

    body = "".join(row(cells, "td") for cells in part.rows)
    totals = "".join(row(cells, "td" if index else "th") for index, cells in enumerate(part.totals))
    return f"<table><thead>{row(part.header, 'th')}</thead><tbody>{body}{totals}</tbody></table>"
