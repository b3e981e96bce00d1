"""Detectron2's `metrics.json`, whose figures are in percent."""

import re
from functools import cache

from detscore.formats.logs.openmmlab import PRECISIONS
from detscore.formats.logs.rows import Meaning, Row
from detscore.tables.training_log import TrainingLog

# Detectron2 has no validation loss of its own. These are the names that people's hooks give it.
LOSSES = {"total_loss": "train"} | dict.fromkeys(
    ("validation_loss", "total_val_loss", "val_total_loss"), "val"
)


def read_detectron2(rows: list[Row]) -> TrainingLog:
    log = TrainingLog("Detectron2", "iteration")
    for row in rows:
        step = row.step("iteration")
        log.entries += [*row.losses(step, LOSSES), *row.evaluations(step, _meaning, scale=100)]
    return log


@cache
def _meaning(name: str) -> Meaning | None:
    """With several test sets, a name begins with its own: `coco_2017_val/bbox/AP50`."""
    parts = re.fullmatch(r"(?:(.+)/)?(bbox|segm|keypoints)/AP(50|75|[smlrcf]|)", name)
    return Meaning(parts[2], parts[1] or "val", "coco", PRECISIONS[parts[3]]) if parts else None
