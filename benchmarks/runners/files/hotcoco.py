"""hotcoco, whose native interface is that of pycocotools."""

from hotcoco import COCO, COCOeval

from benchmarks.job import Figures, Job


def run(job: Job) -> Figures:
    truth = COCO(job.truth)
    predictions = truth.load_res(job.predictions)
    evaluator = COCOeval(truth, predictions, job.task, lvis_style=job.protocol == "lvis")
    evaluator.params.max_dets = job.caps()
    evaluator.run()
    if job.variant == "diagnose":
        evaluator.tide_errors()
        evaluator.calibration()
        evaluator.image_diagnostics()
    return job.name_figures(evaluator.stats)
