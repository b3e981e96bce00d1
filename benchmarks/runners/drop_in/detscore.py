"""detscore.compat, called as pycocotools is."""

from benchmarks.job import Figures, Job
from benchmarks.runners.drop_in import three_steps
from detscore.compat import COCO, COCOeval


def run(job: Job) -> Figures:
    return three_steps(COCO, COCOeval, job)
