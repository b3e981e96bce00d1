"""Masks in the form they came in: polygons, run lengths or a compressed string. Never bitmaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from detscore.kernels.views import MAX_MASK_SIDE, RUN_LIST
from detscore.tables.arrays import Bools, Bytes, Floats, Ints, Rows
from detscore.tables.ragged import Ragged
from detscore.workers import ONE_THREAD, Workers

if TYPE_CHECKING:
    from detscore.kernels.mask_reading import MaskReader


def whole_sizes(sizes: Floats) -> Ints:
    """In whole pixels: 0 where unknown, and just past the limit where huge."""
    bounded: Floats = np.fmin(np.fmax(sizes, 0), MAX_MASK_SIDE + 1)
    return bounded.astype(np.int32, order="C")


@dataclass(frozen=True, eq=False)
class Masks:
    """A row has `characters` (a RUN_STRING) or `numbers`: runs, or polygons after their lengths."""

    forms: Bytes
    sizes: Ints
    """Height and width. Polygons have 0 until they get their image's."""
    characters: Ragged
    numbers: Ragged
    boxes_xywh: Floats | None = None
    areas: Floats | None = None
    """Set, with the boxes, once the masks are measured. NaN for a polygon left unfilled."""

    @classmethod
    def none(cls, count: int) -> "Masks":
        """For rows that have no mask."""
        forms, sizes = np.zeros(count, np.uint8), np.zeros((count, 2), np.int32)
        return cls(forms, sizes, Ragged.empty(count, np.uint8), Ragged.empty(count, np.float64))

    @classmethod
    def concatenate(cls, parts: Sequence["Masks"], workers: Workers = ONE_THREAD) -> "Masks":
        return cls(
            np.concatenate([part.forms for part in parts]),
            np.concatenate([part.sizes for part in parts]),
            Ragged.concatenate([part.characters for part in parts], workers),
            Ragged.concatenate([part.numbers for part in parts], workers),
        )

    def __len__(self) -> int:
        return len(self.forms)

    def __getitem__(self, rows: Rows) -> "Masks":
        return Masks(
            np.ascontiguousarray(self.forms[rows]),
            np.ascontiguousarray(self.sizes[rows]),
            self.characters[rows],
            self.numbers[rows],
            None if self.boxes_xywh is None else np.ascontiguousarray(self.boxes_xywh[rows]),
            None if self.areas is None else np.ascontiguousarray(self.areas[rows]),
        )

    @property
    def has_runs(self) -> Bools:
        return self.forms >= RUN_LIST

    @property
    def drawn(self) -> Bools:
        """False for a missing mask, and for the `[]` that box-only exports hold."""
        return self.has_runs | (self.numbers.lengths > 1)

    def reader(self) -> "MaskReader":
        from detscore.kernels.mask_reading import MaskReader

        return MaskReader(self.forms, self.sizes, self.characters.arrays, self.numbers.arrays)
