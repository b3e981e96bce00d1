"""A shape as a pair of tables in each kind of file, and the same numbers as COCO JSON."""

import gzip
import json
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.data.coco_files import CocoFiles
from benchmarks.data.parquet_files import flat_tables


@dataclass(frozen=True)
class TableFiles:
    """All the kinds share one folder, where the peers find the JSON."""

    files: CocoFiles
    ending: str = field(repr=False)

    @property
    def name(self) -> str:
        return f"{self.files.name}-tables"

    @property
    def TRUTH(self) -> str:
        return f"truth.{self.ending}"

    @property
    def PREDICTIONS(self) -> str:
        return f"predictions.{self.ending}"

    def write(self, folder: Path) -> None:
        import pyarrow.csv
        import pyarrow.parquet

        self.files.write(folder)
        paths = folder / self.files.TRUTH, folder / self.files.PREDICTIONS
        for path, table in zip(paths, flat_tables(*paths), strict=True):
            pyarrow.parquet.write_table(table, path.with_suffix(".parquet"))
            pyarrow.csv.write_csv(table, path.with_suffix(".csv"))
            lines = map(json.dumps, table.to_pylist())
            path.with_suffix(".jsonl").write_text("\n".join(lines) + "\n")
            for plain in (path, path.with_suffix(".csv")):
                Path(f"{plain}.gz").write_bytes(gzip.compress(plain.read_bytes(), 6))
