"""A shape as NumPy columns, which a runner loads without swelling its peak memory."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from benchmarks.data.coco_columns import Columns, coco_columns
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
        _save(columns, folder / self.TRUTH)
        _save(predictions, folder / self.PREDICTIONS)


def _save(columns: Columns, path: Path) -> None:
    """Polygons and run lengths stay Python values, as they are in a caller's memory."""
    arrays = {
        name: np.fromiter(column, object) if name.endswith("segmentation") else column
        for name, column in columns.items()
    }
    np.savez(path, **arrays)
