"""Labels and predictions as folders of Parquet shards, in which no image's rows are together."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.data.detector import detect
from benchmarks.data.scene import make_scene
from benchmarks.data.shapes import Shape

ROWS_PER_SHARD = 1_000_000


@dataclass(frozen=True)
class ParquetShards:
    """So many `copies` of a shape, each drawn afresh. Every shard has rows from all of them."""

    TRUTH: ClassVar[str] = "labels"
    PREDICTIONS: ClassVar[str] = "predictions"

    shape: Shape
    copies: int

    @property
    def name(self) -> str:
        return f"{self.shape.name}-x{self.copies}-shards"

    @property
    def prediction_count(self) -> int:
        return self.copies * self.shape.images * self.shape.predictions_per_image

    def write(self, folder: Path) -> None:
        labels, shards, draft = folder / self.TRUTH, folder / self.PREDICTIONS, folder / "draft"
        for each in (labels, shards, draft):
            each.mkdir()
        count = -(-self.prediction_count // ROWS_PER_SHARD)
        for copy in range(self.copies):
            rng = np.random.default_rng([self.shape.seed, copy])
            scene = make_scene(self.shape, rng)
            found, ids = detect(self.shape, scene, rng), scene.image_ids * self.copies + copy
            empty = pa.table({"image_id": np.delete(ids, scene.image)})
            listed = [_table(scene, ids, iscrowd=scene.crowd), empty]
            truth = pa.concat_tables(listed, promote_options="default")
            pq.write_table(truth, labels / f"{copy:05}.parquet")
            rows = _table(found, ids, score=found.score).take(rng.permutation(len(found.score)))
            each = -(-len(rows) // count)
            pq.write_table(rows, draft / f"{copy:05}.parquet", each, use_dictionary=False)
        drafts = [pq.ParquetFile(path) for path in sorted(draft.iterdir())]
        for shard in range(count):
            rows = pa.concat_tables(each.read_row_group(shard) for each in drafts)
            pq.write_table(rows, shards / f"{shard:05}.parquet")
        for each in drafts:
            each.close()
        shutil.rmtree(draft)


def _table(rows, image_ids: np.ndarray, **more: np.ndarray) -> pa.Table:
    """Numbers are 32 bits wide, as a model gives them."""
    numbers = dict(zip(("xmin", "ymin", "w", "h"), rows.boxes_xywh.T, strict=True)) | more
    narrow = {name: each.astype(np.float32) for name, each in numbers.items()}
    return pa.table({"image_id": image_ids[rows.image], "category_id": rows.label, **narrow})
