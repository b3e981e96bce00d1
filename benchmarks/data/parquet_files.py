"""A shape as a pair of Parquet files, with the numbers that its COCO JSON files have."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from benchmarks.data.cache import cached_paths
from benchmarks.data.coco_files import CocoFiles


@dataclass(frozen=True)
class ParquetFiles:
    """Written by PyArrow with its defaults, not by detscore. The JSON files lie beside them."""

    files: CocoFiles

    TRUTH: ClassVar[str] = "truth.parquet"
    PREDICTIONS: ClassVar[str] = "predictions.parquet"

    @property
    def name(self) -> str:
        return f"{self.files.name}-parquet-and-json"

    def write(self, folder: Path) -> None:
        import pyarrow.parquet

        paths = cached_paths(self.files)
        names = self.TRUTH, self.PREDICTIONS
        for path, table, name in zip(paths, flat_tables(*paths), names, strict=True):
            (folder / path.name).hardlink_to(path)
            pyarrow.parquet.write_table(table, folder / name)


def flat_tables(truth_json: Path, predictions_json: Path) -> Iterator[Any]:
    """An Arrow table of each, with a column for each side of the box."""
    import pyarrow as pa
    import pyarrow.compute as pc

    truth, found = (json.loads(path.read_text()) for path in (truth_json, predictions_json))
    empty = {image["id"] for image in truth["images"]}
    empty -= {record["image_id"] for record in truth["annotations"]}
    labels = truth["annotations"] + [{"image_id": key} for key in sorted(empty)]
    for records in (labels, found):
        table = pa.Table.from_pylist(records)
        for at, side in enumerate("xywh"):
            table = table.append_column(side, pc.list_element(table["bbox"], at))
        yield table.drop_columns("bbox")
