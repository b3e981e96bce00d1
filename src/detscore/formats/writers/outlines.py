"""Makes one polygon of a mask that has several, as YOLO needs."""

import numpy as np

from detscore.formats.writers.records import polygons_of
from detscore.tables.arrays import Floats, Longs
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged


def outlines(masks: Masks) -> tuple[Floats, Longs]:
    """The points of each mask's outline, and how many it has. Every mask needs a polygon.

    An outline goes from its nearest point to each further part, and back along the same line.
    """
    numbers, counts = polygons_of(masks)
    # As complex numbers, so that a point is one value.
    lengths = numbers.lengths // 2
    pairs = Ragged(numbers.values, numbers.starts, numbers.starts + 2 * lengths).packed()
    parts = Ragged.from_lengths(pairs.view(complex), lengths)[lengths > 0]
    counts = np.add.reduceat(lengths > 0, counts.cumsum() - counts)
    firsts, rows = counts.cumsum() - counts, np.arange(len(masks))
    growing, finished = parts[firsts], []
    for rank in range(1, counts.max() + 1):
        is_done = counts[rows] == rank
        finished.append((rows[is_done], growing[is_done].compact()))
        rows = rows[~is_done]
        growing = _bridged(growing[~is_done].compact(), parts[firsts[rows] + rank].compact())
    done_rows, done = zip(*finished, strict=True)
    whole = Ragged.concatenate(done)[np.concatenate(done_rows).argsort()]
    return whole.packed().view(np.float64).reshape(-1, 2), whole.lengths


def _bridged(outline: Ragged, part: Ragged) -> Ragged:
    near = _nearest(outline, np.add.reduceat(part.values, part.starts) / part.lengths)
    start = _nearest(part, outline.values[near])
    shift = len(outline.values)
    stretches = Ragged(
        np.concatenate([outline.values, part.values]),
        np.column_stack([outline.starts, start + shift, part.starts + shift, near]).ravel(),
        np.column_stack([near + 1, part.stops + shift, start + 1 + shift, outline.stops]).ravel(),
    )
    return Ragged.from_lengths(stretches.packed(), outline.lengths + part.lengths + 2)


def _nearest(points: Ragged, targets: Floats) -> Longs:
    """Where among the values each compact row comes closest to its target."""
    distances = np.nan_to_num(abs(points.values - targets.repeat(points.lengths)))
    least = np.minimum.reduceat(distances, points.starts)
    closest = np.flatnonzero(distances == least.repeat(points.lengths))
    return closest[np.searchsorted(closest, points.starts)]
