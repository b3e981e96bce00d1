"""What the page shows at each step of its score slider, as ready text."""

from collections.abc import Iterable
from typing import TypeAlias

from detscore.present.layout import share
from detscore.scoring.counting import Counts

Changes: TypeAlias = list[tuple[int, str]]
"""The steps at which a row of cells changes, with the cells joined by spaces."""

STEPS, STEPS_WITH_MANY_CLASSES, MANY_CLASSES = 100, 20, 300


def step_count(classes: int) -> int:
    return STEPS_WITH_MANY_CLASSES if classes > MANY_CLASSES else STEPS


def score_text(score: float) -> str:
    """
    >>> score_text(0.99995), score_text(0.5), score_text(528.4), score_text(0.00123)
    ('1.000', '0.500', '528', '0.00123')
    """
    return f"{score:.3f}" if score == 0 or 0.1 <= score <= 1 else f"{score:.3g}"


def count_cells(counts: Counts) -> list[str]:
    return [f"{count:,}" for count in (counts.tp, counts.fp, counts.fn)]


def rate_cells(counts: Counts, percent: bool) -> list[str]:
    rates = counts.precision, counts.recall, counts.f1
    return [*(share(rate, percent) for rate in rates), *count_cells(counts)]


def changes(steps: Iterable[list[str]]) -> Changes:
    """
    >>> changes([["1", "0"], ["1", "0"], ["0", "1"]])
    [(0, '1 0'), (2, '0 1')]
    """
    rows = list(map(" ".join, steps))
    return [(step, row) for step, row in enumerate(rows) if not step or row != rows[step - 1]]
