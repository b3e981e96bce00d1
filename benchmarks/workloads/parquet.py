"""From two Parquet files to the summary. No peer reads them: compare with `objects365`."""

from benchmarks.data import shapes
from benchmarks.data.coco_files import CocoFiles
from benchmarks.data.parquet_files import ParquetFiles
from benchmarks.workload import Workload

DEFAULT_WORKLOADS = {
    "objects365-parquet": Workload(ParquetFiles(CocoFiles(shapes.OBJECTS365)), tools=("detscore",)),
}
