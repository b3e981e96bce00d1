"""pycocotools' interface from two paths: COCO, loadRes, and the three steps of COCOeval."""

from benchmarks.job import Figures, Job


def three_steps(coco_class: type, evaluator_class: type, job: Job) -> Figures:
    truth = coco_class(job.truth)
    evaluator = evaluator_class(truth, truth.loadRes(job.predictions), job.task)
    evaluator.evaluate()
    evaluator.accumulate()
    evaluator.summarize()
    return job.name_figures(evaluator.stats)
