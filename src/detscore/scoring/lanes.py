"""The matchings that one run settles side by side: each threshold within each view."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from detscore.protocols.protocol import Protocol
from detscore.tables.arrays import Floats, Words
from detscore.tables.errors import InputError

LANES_PER_WORD = 64


class View(NamedTuple):
    """A range of areas, with a cap on the predictions."""

    smallest: float
    largest: float
    cap: int


class Lanes:
    """Lane `view * len(thresholds) + threshold` is bit `lane % 64` of word `lane // 64`."""

    def __init__(
        self, thresholds: Sequence[float], views: Sequence[View], protocol: Protocol
    ) -> None:
        self.shape = len(views), len(thresholds)
        self.count = len(views) * len(thresholds)
        self.word_count = -(-self.count // LANES_PER_WORD)
        self.views: Floats = np.array(views, np.float64)
        self.bars = _bars(thresholds, protocol)

        lane = np.arange(self.count)
        view, threshold = np.divmod(lane, len(thresholds))
        bit = np.uint64(1) << (lane % LANES_PER_WORD).astype(np.uint64)
        self.of_view: Words = np.zeros((self.word_count, len(views)), np.uint64)
        np.bitwise_or.at(self.of_view, (lane // LANES_PER_WORD, view), bit)
        of_threshold = np.zeros((self.word_count, len(thresholds) + 1), np.uint64)
        np.bitwise_or.at(of_threshold, (lane // LANES_PER_WORD, threshold + 1), bit)
        self.passing: Words = np.bitwise_or.accumulate(of_threshold, axis=1)
        """For each word, the lanes of the lowest n thresholds."""

    def check_curve_count(self, class_count: int, limit: int) -> None:
        if class_count * self.count > limit:
            raise InputError(
                f"{class_count:,} classes, each at {self.count:,} thresholds, sizes and caps, make "
                f"more curves than the limit of {limit:,}. Choose fewer with --classes or --iou."
            )

    def in_word(self, word: int) -> slice:
        return slice(word * LANES_PER_WORD, min((word + 1) * LANES_PER_WORD, self.count))


def _bars(thresholds: Sequence[float], protocol: Protocol) -> Floats:
    """The lowest overlap that passes each threshold."""
    bars: Floats = np.array(thresholds)
    if protocol.arithmetic == "float32":
        # Halfway to the next 32-bit float, which is the same as rounding every overlap.
        singles = bars.astype(np.float32)
        beside = np.nextafter(singles, np.float32(2 if protocol.strict else 0))
        bars = (singles.astype(np.float64) + beside) / 2
    # Rounding keeps equal boxes a hair below 1, so a threshold of 1 must be a hair below too.
    return np.nextafter(bars, 2) if protocol.strict else np.minimum(bars, 1 - 1e-10)
