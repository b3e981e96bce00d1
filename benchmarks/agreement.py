"""Checks that every tool gave the same figures: a time for a wrong answer means nothing."""

import math
from collections.abc import Sequence

from benchmarks.measure import Samples


def disagreements(samples: Samples, figure_names: Sequence[str], tolerance: float) -> list[str]:
    """A line for each figure that is missing from, or differs between, any tools or rounds."""
    lines = []
    for name in figure_names:
        given = [
            (tool, sample.figures.get(name))
            for tool, rounds in samples.items()
            for sample in rounds
        ]
        if not all(_agree(value, given[0][1], tolerance) for _, value in given):
            distinct = dict.fromkeys(
                f"{tool} {'missing' if value is None else value}" for tool, value in given
            )
            lines.append(f"{name} differs: {', '.join(distinct)}")
    return lines


def _agree(left: float | None, right: float | None, tolerance: float) -> bool:
    if left is None or right is None:
        return False
    return abs(left - right) <= tolerance or (math.isnan(left) and math.isnan(right))
