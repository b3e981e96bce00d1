"""ultrafast-pycocotools, called as pycocotools is."""

from ultrafast_pycocotools import COCO, COCOeval

from benchmarks.job import Figures, Job
from benchmarks.runners.drop_in import three_steps


def run(job: Job) -> Figures:
    return three_steps(COCO, COCOeval, job)
