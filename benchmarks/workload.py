"""One thing that is measured: data, a job, and the tools that can do it."""

from dataclasses import dataclass

from benchmarks.data.cache import DataSet, cached_paths
from benchmarks.job import Job


@dataclass(frozen=True)
class Workload:
    data: DataSet
    task: str = "bbox"
    protocol: str = "coco"
    max_dets: int = 100
    interface: str = "files"  # The folder of `runners` that holds a file for each of the tools.
    tools: tuple[str, ...] = ("detscore", "ultrafast-pycocotools", "hotcoco", "vernier")
    incomparable: tuple[str, ...] = ()  # Figures that the tools define differently on this data.
    figures: tuple[str, ...] = ()  # The figures to compare, where they are not the summary's.
    tolerance: float = 1e-9  # Far above the rounding of a mean, far below one changed match.

    def job(self, threads: int) -> Job:
        """Generates the data, unless it is cached."""
        truth, predictions = cached_paths(self.data)
        return Job(str(truth), str(predictions), self.task, self.protocol, self.max_dets, threads)
