"""A shape as a pair of Parquet files, with the numbers that its COCO JSON files have."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from benchmarks.data.cache import cached_paths
from benchmarks.data.coco_files import CocoFiles


@dataclass(frozen=True)
class ParquetFiles:
    """Written by PyArrow with its defaults, not by detscore."""

    files: CocoFiles

    TRUTH: ClassVar[str] = "truth.parquet"
    PREDICTIONS: ClassVar[str] = "predictions.parquet"

    @property
    def name(self) -> str:
        return f"{self.files.name}-parquet"

    def write(self, folder: Path) -> None:
        import pyarrow as pa
        import pyarrow.compute as pc
        import pyarrow.parquet as pq

        paths = cached_paths(self.files)
        truth, found = (json.loads(path.read_text()) for path in paths)
        empty = {image["id"] for image in truth["images"]}
        empty -= {record["image_id"] for record in truth["annotations"]}
        labels = truth["annotations"] + [{"image_id": key} for key in sorted(empty)]
        for records, name in ((labels, self.TRUTH), (found, self.PREDICTIONS)):
            table = pa.Table.from_pylist(records)
            for at, side in enumerate("xywh"):
                table = table.append_column(side, pc.list_element(table["bbox"], at))
            pq.write_table(table.drop_columns("bbox"), folder / name)
