"""A shape as NumPy columns, which a runner loads without swelling its peak memory."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from benchmarks.data.coco_columns import coco_columns
from benchmarks.data.shapes import Shape


@dataclass(frozen=True)
class CocoArrays:
    shape: Shape

    TRUTH: ClassVar[str] = "truth.npz"
    PREDICTIONS: ClassVar[str] = "predictions.npz"

    @property
    def name(self) -> str:
        return f"{self.shape.name}-arrays"

    def write(self, folder: Path) -> None:
        images, categories, annotations, predictions = coco_columns(self.shape)
        sections = {
            "images": {name: images[name] for name in ("id", "width", "height")},
            "categories": {name: categories[name] for name in ("id", "name")},
            "annotations": annotations,
        }
        columns = {
            f"{section}/{name}": column
            for section, own in sections.items()
            for name, column in own.items()
        }
        np.savez(folder / self.TRUTH, **columns)
        np.savez(folder / self.PREDICTIONS, **predictions)
