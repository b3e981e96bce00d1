"""IoU thresholds: how users write them, and how metrics are named after them."""

from collections.abc import Iterable, Sequence
from numbers import Real

import numpy as np

from detscore.tables.errors import InputError, quoted

MAX_THRESHOLDS = 1001

# Not the plain decimals: the ninth is 0.8999999999999999, and that changes results.
COCO_THRESHOLDS: tuple[float, ...] = tuple(np.linspace(0.5, 0.95, 10).tolist())


def parse_thresholds(given: str | float | Iterable[float]) -> tuple[float, ...]:
    """
    >>> parse_thresholds("0.3,0.5"), parse_thresholds("0.5:0.7:0.1"), parse_thresholds(0.5)
    ((0.3, 0.5), (0.5, 0.6, 0.7), (0.5,))
    """
    try:
        if isinstance(given, str):
            return _stepped(*map(float, given.split(":"))) if ":" in given else _listed(given)
        return (float(given),) if isinstance(given, Real | float) else tuple(map(float, given))
    except (TypeError, ValueError, ZeroDivisionError, OverflowError):
        raise InputError(
            f"--iou must be like 0.5, 0.3,0.5,0.7 or 0.5:0.95:0.05, not {quoted(given)}."
        ) from None


def _listed(text: str) -> tuple[float, ...]:
    return tuple(map(float, text.split(",")))


def _stepped(first: float, last: float, step: float = 0.05) -> tuple[float, ...]:
    steps = int((last - first) / step + 1e-9)
    if step <= 0 or last < first:
        raise ValueError
    # By pycocotools' own formula, so that its range gives its floats.
    stop = round(first + steps * step, 12)
    return tuple(np.linspace(first, stop, min(steps, MAX_THRESHOLDS) + 1).tolist())


def checked_thresholds(thresholds: Iterable[float]) -> tuple[float, ...]:
    """In rising order, each once."""
    distinct = tuple(sorted(set(map(float, thresholds))))
    if len(distinct) > MAX_THRESHOLDS:
        raise InputError(f"There are more IoU thresholds than the limit of {MAX_THRESHOLDS:,}.")
    if not distinct or not all(0 <= threshold <= 1 for threshold in distinct):
        raise InputError(
            f"IoU thresholds must lie from 0 to 1, such as 0.5, not {quoted(distinct)}."
        )
    return distinct


def threshold_name(threshold: float) -> str:
    return f"{round(100 * threshold, 4):g}"


def span_name(thresholds: Sequence[float]) -> str:
    """
    >>> span_name([0.5]), span_name([0.3, 0.5, 0.7]), span_name([0.5, 0.95])
    ('50', '30-70', '50-95x2')
    """
    names = [threshold_name(threshold) for threshold in thresholds]
    if len(names) == 1:
        return names[0]
    span = f"{names[0]}-{names[-1]}"
    # Only COCO's ten thresholds may go by COCO's name.
    is_impostor = span == "50-95" and names != list(map(threshold_name, COCO_THRESHOLDS))
    return f"{span}x{len(names)}" if is_impostor else span


def find_threshold(thresholds: Sequence[float], wanted: float) -> int | None:
    return next((at for at, each in enumerate(thresholds) if abs(each - wanted) < 1e-6), None)
