"""Tables and compressed files.

The `coco` shape without its polygons. No peer reads these, so they get the same numbers as plain
COCO JSON. For files, our time includes importing PyArrow. The first two rows set detscore against
itself, on the same numbers as JSON.
"""

from dataclasses import replace

from benchmarks.data import shapes
from benchmarks.data.coco_files import CocoFiles
from benchmarks.data.parquet_files import ParquetFiles
from benchmarks.data.table_files import TableFiles
from benchmarks.workload import ALONE, OURS, Target, Workload

BOXES = CocoFiles(replace(shapes.COCO, outlines=False))
FILES = {
    "parquet": "Parquet",
    "csv": "CSV",
    "csv.gz": "CSV, gzipped",
    "jsonl": "JSON Lines, with a field for each side of the box",
    "json.gz": "COCO JSON, gzipped",
}
FRAMES = {"arrow": "Arrow tables", "pandas": "pandas frames", "polars": "Polars frames"}

LARGE = Workload(
    ParquetFiles(CocoFiles(shapes.OBJECTS365)),
    "`objects365`, as Parquet",
    interface="tables",
    tools=(OURS, "detscore-json"),
    target=Target(speed_up=1.5),
)

DEFAULT_WORKLOADS = {
    "objects365-parquet": LARGE,
    "objects365-parquet-imported": replace(
        LARGE, about="The same, once PyArrow is imported", variant="imported"
    ),
    **{
        ending.replace(".", "-"): Workload(
            TableFiles(BOXES, ending),
            about,
            interface="tables",
            tools=(OURS, "ultrafast-pycocotools", "hotcoco"),
        )
        for ending, about in FILES.items()
    },
    **{
        library: Workload(
            TableFiles(BOXES, "parquet"),
            f"{about} in memory",
            interface="frames",
            variant=library,
            tools=ALONE,
        )
        for library, about in FRAMES.items()
    },
}
