"""Turns the dict of arrays that a training loop has for each image into rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from detscore.formats.memory.boxes import made_xywh
from detscore.formats.memory.dict_fields import DictFields, ImageDict
from detscore.formats.memory.dict_shapes import corners_in, keypoints_in, masks_in
from detscore.formats.outlines import oriented_columns

TARGET_DEFAULTS = {
    "area": np.nan,
    "iscrowd": 0,
    "difficult": 0,
    "ignore": 0,
    "num_keypoints": np.nan,
}


class ImageRows(NamedTuple):
    """The rows of several images, one image after another."""

    counts: list[int]
    columns: dict[str, Any]
    """Arrays, `Masks` and `Ragged`, under the names that the dicts use. `boxes` is xywh, and NaN
    where there is only a mask or a pose."""


class DictReader(DictFields):
    """Reads one side of a batch."""

    def __init__(
        self,
        dicts: Sequence[ImageDict],
        place: Callable[[int], str],
        shape: str | None,
        box_format: str,
    ) -> None:
        super().__init__(dicts, place)
        self.shape = shape
        self.box_format = box_format

    def targets(self) -> ImageRows:
        columns = self._geometry()
        self.refuse(
            columns["boxes"][:, 2:] < 0,
            f"has a box of negative size. Is box_format={self.box_format!r} right?",
        )
        for field in TARGET_DEFAULTS.keys() & set().union(*self.dicts):
            columns[field] = self.numbers(field, default=TARGET_DEFAULTS[field])
        return ImageRows(self.counts, columns)

    def outputs(self) -> ImageRows:
        return ImageRows(self.counts, self._geometry() | {"scores": self.numbers("scores")})

    def _geometry(self) -> dict[str, Any]:
        columns: dict[str, Any] = {"labels": self.labels()}
        if self.shape == "corners":
            oriented = oriented_columns(corners_in(self))
            return columns | {"corners": oriented["corners"], "boxes": oriented["boxes_xywh"]}
        boxes = self.numbers("boxes", (4,), None if self.shape is None else np.nan)
        columns["boxes"] = made_xywh(np.ascontiguousarray(boxes, np.float64), self.box_format)
        if self.shape is not None:
            columns[self.shape] = masks_in(self) if self.shape == "masks" else keypoints_in(self)
        return columns
