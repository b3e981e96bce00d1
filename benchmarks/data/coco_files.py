"""A shape as a pair of COCO JSON files, in any of several spellings."""

import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from benchmarks.data.coco_columns import CocoColumns, Columns, coco_columns
from benchmarks.data.shapes import Shape

PREDICTED_DECIMALS = {"bbox": 2, "score": 5}


@dataclass(frozen=True)
class CocoFiles:
    shape: Shape
    float32_digits: bool = False  # Unrounded float32 predictions, as Detectron2 writes them.
    indent: int | None = None
    sorted_keys: bool = False
    string_image_ids: bool = False
    shuffled: bool = False

    TRUTH: ClassVar[str] = "truth.json"
    PREDICTIONS: ClassVar[str] = "predictions.json"

    @property
    def name(self) -> str:
        return self.shape.name

    def columns(self) -> CocoColumns:
        return coco_columns(self.shape)

    def write(self, folder: Path) -> None:
        images, categories, annotations, predictions = self.columns()
        for key in PREDICTED_DECIMALS.keys() & predictions.keys():
            predictions[key] = (
                predictions[key].astype(np.float32)
                if self.float32_digits
                else predictions[key].round(PREDICTED_DECIMALS[key])
            )
        if self.string_image_ids:
            images["id"] = _string_ids(images["id"])
            for columns in (annotations, predictions):
                columns["image_id"] = _string_ids(columns["image_id"])

        truth = {
            "info": {"description": f"Synthetic data: {self.name}", "version": "1.0"},
            "licenses": [{"url": "http://example.org/licence", "id": 1, "name": "Synthetic"}],
            "images": self._records(images),
            "annotations": self._records(annotations),
            "categories": self._records(categories),
        }
        self._dump(truth, folder / self.TRUTH)
        self._dump(self._records(predictions), folder / self.PREDICTIONS)

    def _records(self, columns: Columns) -> list[dict[str, Any]]:
        lists = [
            column.tolist() if isinstance(column, np.ndarray) else column
            for column in columns.values()
        ]
        records = [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]
        if self.shuffled:
            random.Random(self.shape.seed).shuffle(records)
        return records

    def _dump(self, document: object, path: Path) -> None:
        # The same text as json.dump writes, but only json.dumps uses the C encoder.
        path.write_text(json.dumps(document, indent=self.indent, sort_keys=self.sorted_keys))


def _string_ids(image_ids: list[int]) -> list[str]:
    """Padded, so that they sort as the numbers do and tied scores rank the same."""
    return [f"frame_{image_id:08}" for image_id in image_ids]
