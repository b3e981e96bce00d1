"""One thing that is measured: data, a job, the tools that can do it, and what we aim for."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.data.cache import DataSet, cached_paths
from benchmarks.job import Job

OURS = "detscore"
ALONE = (OURS,)
ALL_TOOLS = (OURS, "ultrafast-pycocotools", "hotcoco", "vernier")


class Target(NamedTuple):
    speed_up: float | None = None  # At least so many times as fast as the fastest peer.
    memory: float | None = None  # In at most this share of the leanest peer's memory.
    extra_seconds: float | None = None  # At most so much slower than the fastest peer.


FAST_AND_LEAN = Target(speed_up=3, memory=0.6)
FAST = Target(speed_up=3)
NO_SLOWER = Target(speed_up=1)


@dataclass(frozen=True)
class Workload:
    data: DataSet | tuple[Path, Path]  # Generated, or the paths of labels and predictions.
    about: str = ""
    task: str = "bbox"
    protocol: str = "coco"
    max_dets: int = 100
    threads: int | None = None  # Those of the run, unless given.
    interface: str = "files"  # The folder of `runners` that holds a file for each of the tools.
    variant: str = ""  # Which job, where those runners know several.
    tools: tuple[str, ...] = ALL_TOOLS
    target: Target = FAST_AND_LEAN  # It applies only where there is a peer.
    incomparable: tuple[str, ...] = ()  # Figures that the tools define differently on this data.
    figures: tuple[str, ...] | None = None  # Those to compare, where they are not the summary's.
    tolerance: float = 1e-9  # Far above the rounding of a mean, far below one changed match.

    def job(self, threads: int) -> Job:
        """Generates the data, unless it is cached."""
        paths = self.data if isinstance(self.data, tuple) else cached_paths(self.data)
        rule = self.task, self.protocol, self.max_dets
        return Job(*map(str, paths), *rule, self.threads or threads, self.variant)

    def compared_figures(self, job: Job) -> list[str]:
        names = job.figure_names() if self.figures is None else self.figures
        return [name for name in names if name not in self.incomparable]
