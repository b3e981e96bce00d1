"""The `scalars.json` of MMDetection, MMPose and MMRotate."""

import re
from functools import cache
from itertools import groupby
from statistics import fmean

from detscore.formats.logs.rows import Meaning, Row
from detscore.tables.training_log import LOSS, Entry, TrainingLog

GROUPS = {"s": "small", "m": "medium", "l": "large", "r": "rare", "c": "common", "f": "frequent"}
# By how a name goes on after "AP". Detectron2 has the same endings.
PRECISIONS = {"": "mAP50-95", "50": "mAP50", "75": "mAP75"} | {
    letter: f"mAP50-95_{group}" for letter, group in GROUPS.items()
}
POSE_FIGURES = {
    "AP": "mAP50-95",
    "AP .5": "mAP50",
    "AP .75": "mAP75",
    "AP (M)": "mAP50-95_medium",
    "AP (L)": "mAP50-95_large",
    "AP(E)": "mAP50-95_easy",
    "AP(M)": "mAP50-95_medium",
    "AP(H)": "mAP50-95_hard",
    "AR": "mAR@20",
}
PROTOCOLS = {"pascal_voc": "voc"} | {
    name: name for name in ("coco", "lvis", "crowdpose", "dota", "openimages")
}


def read_openmmlab(rows: list[Row]) -> TrainingLog:
    """Training rows are numbered by iteration, and evaluations by epoch or by iteration."""
    entries, epochs, units = [], [], set()
    latest = None
    for row in rows:
        step = row.step("step")
        found = row.evaluations(step, _meaning)
        if found and latest:
            # The last epoch's training rows may be missing, if it is shorter than their interval.
            by_epoch = "epoch" in latest.values and step <= latest.step("epoch") + 1
            units.add("epoch" if by_epoch else "iteration")
        elif not found and LOSS in row.values:
            latest = row
            found = list(row.losses(step, {LOSS: "train"}))
        entries += found
        epochs += [row.step("epoch") if "epoch" in row.values else step] * len(found)
    unit = units.pop() if len(units) == 1 else "step"
    return TrainingLog(
        "OpenMMLab", unit, _by_epoch(entries, epochs) if unit == "epoch" else entries
    )


def _by_epoch(entries: list[Entry], epochs: list[int]) -> list[Entry]:
    """With one loss an epoch: the mean of those that were logged."""
    merged = []
    pairs = zip(entries, epochs, strict=True)
    for (task, epoch), group in groupby(pairs, lambda pair: (pair[0].task, pair[1])):
        members = [entry for entry, _ in group]
        if task == LOSS:
            members = [Entry.of_loss(epoch, "train", fmean(each.figures[LOSS] for each in members))]
        merged += members
    return merged


@cache
def _meaning(name: str) -> Meaning | None:
    """A name is an optional data set, a benchmark and a figure: `night/coco/bbox_mAP_50`."""
    *folders, figure = name.split("/")
    protocol = PROTOCOLS.get(folders[-1]) if folders else None
    split = "/".join(folders[:-1] if protocol else folders) or "val"
    if parts := re.fullmatch(r"(bbox|segm)_m?AP_?(50|75|[smlrcf]|)", figure):
        return Meaning(parts[1], split, protocol or "coco", PRECISIONS[parts[2]])
    if figure in POSE_FIGURES:
        return Meaning("keypoints", split, protocol or "coco", POSE_FIGURES[figure])
    # Plain `mAP` is passed over: it is a mean over thresholds that the log does not name.
    if parts := re.fullmatch(r"AP(\d\d)", figure):
        task = "obb" if protocol == "dota" else "bbox"
        return Meaning(task, split, protocol or "voc", f"mAP{parts[1]}")
    return None
