"""dotadevkit's Task 1, called for each class as its own command does."""

from pathlib import Path
from statistics import fmean

from dotadevkit.evaluate.task1 import voc_eval

from benchmarks.job import Figures, Job


def run(job: Job) -> Figures:
    names = [path.stem.removeprefix("Task1_") for path in Path(job.predictions).iterdir()]
    paths = f"{job.predictions}/Task1_{{}}.txt", f"{job.truth}/labelTxt/{{}}.txt"
    images = f"{job.truth}/images.txt"
    return {"mAP50": fmean(voc_eval(*paths, images, name, use_07_metric=True)[2] for name in names)}
