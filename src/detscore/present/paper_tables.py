"""The models' headline figures and their signature, as Markdown, LaTeX or CSV."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from math import isnan
from typing import Literal, TypeAlias

from detscore.formats.disk.spreadsheet import inert
from detscore.present.layout import share
from detscore.present.names import headline_names
from detscore.present.terminal import printable
from detscore.scoring.scores import Scores
from detscore.tables.errors import InputError, listed, quoted

TableFormat: TypeAlias = Literal["markdown", "latex", "csv"]
Models: TypeAlias = Mapping[str, Scores]

LATEX_SPELLINGS = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be taken for arguments of the line break before it.
        "[": "{[}",
        "*": "{*}",
    }
)
# An underscore within a word is plain text already.
MARKDOWN_MARKUP = r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])"


def paper_table(models: Models, format: str, *, percent: bool = False) -> str:
    if (write := WRITERS.get(str(format).lower())) is None:
        raise InputError(
            f"The format must be one of {listed(list(WRITERS))}, not {quoted(format)}."
        )
    return write(models, percent)


def _rows(
    models: Models, percent: bool, escaped: Callable[[str], str], bold: str
) -> Iterator[list[str]]:
    """The header, then the models, with the best of each column in bold."""
    metrics = headline_names(_first(models))
    best = {name: max(scores.metrics[name] for scores in models.values()) for name in metrics}
    yield ["Model", *metrics]
    for model, scores in models.items():
        cells = (
            (share(scores.metrics[name], percent), scores.metrics[name] == best[name])
            for name in metrics
        )
        yield [escaped(model), *(bold % text if is_best else text for text, is_best in cells)]


def _first(models: Models) -> Scores:
    return next(iter(models.values()))


def _markdown_text(text: str) -> str:
    return re.sub(MARKDOWN_MARKUP, r"\\\g<0>", printable(text))


def _markdown(models: Models, percent: bool) -> str:
    header, *rows = _rows(models, percent, _markdown_text, "**%s**")
    rule = [":--", *["--:"] * (len(header) - 1)]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    signature = printable(_first(models).signature)
    fence = "`" * (signature.count("`") + 1)
    return "\n".join([*lines, "", f"{fence}{signature}{fence}"])


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(LATEX_SPELLINGS))


def _latex(models: Models, percent: bool) -> str:
    """It needs no package."""
    table = list(_rows(models, percent, _latex_text, r"\textbf{%s}"))
    header, *rows = (rf"    {' & '.join(row)} \\" for row in table)
    signature, rule = printable(_first(models).signature), r"    \hline"
    breakable = r"\textbar\allowbreak{}".join(map(_latex_text, signature.split("|")))
    return "\n".join(
        [
            f"% {signature}",
            r"\begin{table}",
            r"  \centering",
            rf"  \begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}",
            *(rule, header, rule, *rows, rule),
            r"  \end{tabular}",
            rf"  \par\smallskip{{\footnotesize\texttt{{{breakable}}}\par}}",
            r"\end{table}",
        ]
    )


def _csv(models: Models, percent: bool) -> str:
    """It is data, so its figures keep every digit and run from 0 to 1."""
    metrics, text = headline_names(_first(models)), io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["model", *metrics, "signature"])
    for model, scores in models.items():
        figures = ("" if isnan(value := scores.metrics[name]) else value for name in metrics)
        writer.writerow([inert(printable(model)), *figures, printable(scores.signature)])
    return text.getvalue().removesuffix("\n")


WRITERS = {"markdown": _markdown, "latex": _latex, "csv": _csv}
