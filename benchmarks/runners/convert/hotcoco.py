"""hotcoco, which converts only labels."""

from tempfile import TemporaryDirectory

from hotcoco import COCO

from benchmarks.job import Figures, Job
from benchmarks.runners.convert import figures_of, load

__all__ = ["load", "run"]


def run(job: Job, folder: TemporaryDirectory) -> Figures:
    labels, format = COCO(job.truth), job.variant.split()[1]
    {"json": labels.save, "yolo": labels.to_yolo, "voc": labels.to_voc}[format](
        f"{folder.name}/labels.{format}"
    )
    return figures_of(folder.name)
