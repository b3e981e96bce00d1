"""hotcoco, which reads the labels from a folder and the predictions from COCO JSON."""

from pathlib import Path

from hotcoco import COCO, COCOeval

from benchmarks.job import Figures, Job


def run(job: Job) -> Figures:
    if Path(job.truth, "Annotations").is_dir():
        truth = COCO.from_voc(f"{job.truth}-from-1")
    else:
        truth = COCO.from_yolo(f"{job.truth}/labels", images_dir=f"{job.truth}/images")
    evaluator = COCOeval(truth, truth.load_res(job.predictions), job.task)
    evaluator.run()
    return job.name_figures(evaluator.stats)
