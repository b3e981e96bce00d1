"""pycocotools, for the jobs that its faster ports cannot do."""

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from benchmarks.job import Figures, Job


def run(job: Job) -> Figures:
    truth = COCO(job.truth)
    evaluator = COCOeval(truth, truth.loadRes(job.predictions), job.task)
    evaluator.params.maxDets = job.caps()
    evaluator.evaluate()
    evaluator.accumulate()
    evaluator.summarize()
    return job.name_figures(evaluator.stats)
