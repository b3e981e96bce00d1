"""ultrafast-pycocotools. Given paths, it keeps the records in native columns."""

from ultrafast_pycocotools import COCO, COCOeval

from benchmarks.job import Figures, Job


def run(job: Job) -> Figures:
    truth = COCO(job.truth)
    predictions = truth.loadRes(job.predictions)
    rule = {"lvis_style": job.protocol == "lvis", "use_area": job.protocol != "crowdpose"}
    evaluator = COCOeval(truth, predictions, job.task, **rule)
    evaluator.params.maxDets = job.caps()
    evaluator.run()
    stats = list(evaluator.stats)
    if stats[0] == -1:
        # Like pycocotools, it looks for the headline at a cap of 100, whatever the cap is.
        precision = evaluator.eval["precision"][..., 0, -1]
        stats[0] = precision[precision > -1].mean()
    return job.name_figures(stats)
