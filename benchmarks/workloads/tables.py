"""From two tables, as files or as data frames, to the summary."""

from dataclasses import replace

from benchmarks.data import shapes
from benchmarks.data.coco_files import CocoFiles
from benchmarks.data.parquet_files import ParquetFiles
from benchmarks.data.table_files import TableFiles
from benchmarks.workload import Workload

BOXES = CocoFiles(replace(shapes.COCO, outlines=False))
PEERS = ("ultrafast-pycocotools", "hotcoco")

DEFAULT_WORKLOADS = {
    # Compare with `objects365`.
    "objects365-parquet": Workload(
        ParquetFiles(CocoFiles(shapes.OBJECTS365)), interface="tables", tools=("detscore",)
    ),
}

EXTRA_WORKLOADS = {
    ending.replace(".", "-"): Workload(
        TableFiles(BOXES, ending), interface="tables", tools=("detscore", *PEERS)
    )
    for ending in ("parquet", "csv", "csv.gz", "jsonl", "json.gz")
} | {
    library: Workload(TableFiles(BOXES, library), interface="frames", tools=("detscore",))
    for library in ("arrow", "pandas", "polars")
}
