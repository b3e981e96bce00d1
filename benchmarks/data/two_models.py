"""COCO files with a second model's predictions beside the first's."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.data.coco_files import CocoFiles
from benchmarks.runners.paired import SECOND_MODEL


@dataclass(frozen=True)
class TwoModels(CocoFiles):
    def write(self, folder: Path) -> None:
        """The second model is the first with its boxes and scores slightly disturbed."""
        super().write(folder)
        records = json.loads((folder / self.PREDICTIONS).read_text())
        noise = np.random.default_rng(self.shape.seed).lognormal(0, 0.02, (len(records), 3))
        for record, (wider, taller, power) in zip(records, noise.tolist(), strict=True):
            x, y, width, height = record["bbox"]
            record["bbox"] = [x, y, round(width * wider, 2), round(height * taller, 2)]
            record["score"] **= power
        (folder / SECOND_MODEL).write_text(json.dumps(records))
