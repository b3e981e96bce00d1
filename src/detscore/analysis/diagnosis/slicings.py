"""The ways to cut the data into slices: by the shapes themselves, or by an attribute."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import isfinite
from typing import Any

import numpy as np

from detscore.analysis.diagnosis.slices import Slicing
from detscore.protocols.benchmarks import COCO
from detscore.scoring.scores import Scores
from detscore.tables.arrays import Floats
from detscore.tables.detections import Table

MOST_SLICES = 50
MOST_DISTINCT_NUMBERS = 8
NO_VALUE, OTHER_VALUES = "(none)", "(others)"
SQUARISH = 1.5
BORDER_SHARE = 0.01


def by_size(scores: Scores) -> Slicing:
    sizes = () if scores.truth.normalised else scores.protocol.size_ranges or COCO.size_ranges
    ranges = {size.name: (size.smallest, size.largest) for size in sizes}
    geometry = scores.scene.geometry
    return Slicing(ranges, geometry.object_areas, geometry.prediction_areas)


def by_aspect_ratio(scores: Scores) -> Slicing:
    def codes(table: Table) -> Floats:
        _, _, width, height = table.boxes_xywh.T
        return np.where(height > SQUARISH * width, 0, 1.0 + (width > SQUARISH * height))

    names = () if scores.truth.normalised else ("tall", "square", "wide")
    return _coded(names, codes(scores.truth), codes(scores.predictions))


def by_position(scores: Scores) -> Slicing:
    """Touching the border; else with its centre in the middle half of both axes, or not."""
    truth = scores.truth
    sizes = np.ones_like(truth.images.sizes) if truth.normalised else truth.images.sizes
    known = sizes.min(axis=1) > 0

    def codes(table: Table) -> Floats:
        outer = border = np.zeros(len(table), bool)
        for axis in range(2):
            side, length = sizes[:, axis].take(table.image), table.boxes_xywh[:, axis + 2]
            off_centre = np.abs(table.boxes_xywh[:, axis] + (length - side) / 2)
            outer = outer | (off_centre > side / 4)
            border = border | (off_centre + length / 2 > side * (0.5 - BORDER_SHARE))
        return np.where(known[table.image], np.where(border, 2.0, outer), 3)

    names = ("centre", "outer", "border", NO_VALUE) if known.any() else ()
    return _coded(names, codes(truth), codes(scores.predictions))


def by_crowding(scores: Scores) -> Slicing:
    """By the number of labels in the image."""
    counts = np.bincount(scores.truth.image, minlength=len(scores.truth.images)).astype(np.float64)
    names, codes = _quarters(counts, counts[scores.truth.image])
    return _of_images(scores, [f"{name} in image" for name in names], codes)


BUILT_IN: dict[str, Callable[[Scores], Slicing]] = {
    "size": by_size,
    "aspect_ratio": by_aspect_ratio,
    "position": by_position,
    "crowding": by_crowding,
}


def by_image_values(scores: Scores, values: Sequence[Any]) -> Slicing:
    return _of_images(scores, *_groups(values))


def by_object_values(scores: Scores, values: Sequence[Any]) -> Slicing:
    """A prediction that matches nothing has no value, so it counts against every slice."""
    return _coded(*_groups(values), np.full(len(scores.predictions), np.nan))


def _of_images(scores: Scores, names: Sequence[str], codes: Floats) -> Slicing:
    return _coded(names, codes[scores.truth.image], codes[scores.predictions.image])


def _coded(names: Sequence[str], object_codes: Floats, prediction_codes: Floats) -> Slicing:
    ranges = {name: (float(code), float(code)) for code, name in enumerate(names)}
    return Slicing(ranges, object_codes, prediction_codes)


def _groups(values: Sequence[Any]) -> tuple[list[str], Floats]:
    """The slices' names, and each value's slice. Many different numbers are cut into quarters."""
    texts = [NO_VALUE if value is None or value != value else str(value) for value in values]
    counts = Counter(texts)
    numbers = {text: _number(text) for text in counts if text != NO_VALUE}
    numeric = all(map(isfinite, numbers.values()))
    if numeric and len(numbers) > MOST_DISTINCT_NUMBERS:
        column = np.array([numbers.get(text, np.nan) for text in texts])
        names, codes = _quarters(column, column[~np.isnan(column)])
        codes[np.isnan(column)] = len(names)
        return names + [NO_VALUE] * (NO_VALUE in counts), codes
    common = [text for text, _ in counts.most_common(MOST_SLICES) if text != NO_VALUE]
    names = sorted(common, key=_number if numeric else str) + [NO_VALUE] * (NO_VALUE in counts)
    index = {name: code for code, name in enumerate(names)}
    codes = np.array([index.get(text, len(names)) for text in texts], np.float64)
    return names + [OTHER_VALUES] * (len(counts) > len(names)), codes


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan


def _quarters(values: Floats, sample: Floats) -> tuple[list[str], Floats]:
    """Up to four ranges of `values`, each of which holds about a quarter of `sample`."""
    if not len(sample):
        return [], np.zeros(len(values))
    tops = np.unique(np.quantile(sample, [0.25, 0.5, 0.75, 1], method="lower"))
    codes = np.searchsorted(tops, values)
    members = (values[codes == code] for code in range(len(tops)))
    spans = (dict.fromkeys([f"{each.min():.10g}", f"{each.max():.10g}"]) for each in members)
    return [" to ".join(span) for span in spans], codes.astype(np.float64)
