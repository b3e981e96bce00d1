"""What a tool is asked to do, and the names of the figures that it must give."""

import math
from collections.abc import Iterable
from typing import NamedTuple

Figures = dict[str, float]


class Job(NamedTuple):
    truth: str
    predictions: str
    task: str
    protocol: str
    max_dets: int
    threads: int
    variant: str

    def caps(self) -> list[int]:
        """The caps at which the summary gives recall: pycocotools' `maxDets`."""
        if self.task == "keypoints" or self.protocol == "lvis":
            return [self.max_dets]
        return [1, 10, self.max_dets]

    def figure_names(self) -> list[str]:
        """detscore's names for the summary, in the order of the reference tool's `stats`."""
        keypoints = self.task == "keypoints"
        sizes = ["medium", "large"] if keypoints else ["small", "medium", "large"]
        frequencies = ["rare", "common", "frequent"] if self.protocol == "lvis" else []
        return [
            *("mAP50-95", "mAP50", "mAP75"),
            *(f"mAP50-95_{group}" for group in sizes + frequencies),
            *(f"mAR@{cap}" for cap in self.caps()),
            *(("mAR50", "mAR75") if keypoints else ()),
            *(f"mAR_{size}" for size in sizes),
        ]

    def name_figures(self, stats: Iterable[float]) -> Figures:
        """A peer's `stats` by name, with nan where it marks an undefined figure with -1."""
        values = (math.nan if value == -1 else float(value) for value in stats)
        return dict(zip(self.figure_names(), values, strict=True))
