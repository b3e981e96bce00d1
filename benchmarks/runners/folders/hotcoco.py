"""hotcoco, which reads the predictions from COCO JSON, or else only from Open Images' CSV."""

from pathlib import Path

from hotcoco import COCO, COCOeval

from benchmarks.job import Figures, Job


def run(job: Job) -> Figures:
    truth = _read_labels(job.truth)
    load = truth.load_res_oid if job.predictions.endswith(".csv") else truth.load_res
    evaluator = COCOeval(truth, load(job.predictions), job.task)
    evaluator.run()
    return job.name_figures(evaluator.stats)


def _read_labels(path: str) -> COCO:
    if path.endswith(".csv"):
        return COCO.from_oid(path)
    if path.endswith(".xml"):
        return COCO.from_cvat(path)
    if Path(path, "Annotations").is_dir():
        return COCO.from_voc(f"{path}-from-1")
    return COCO.from_yolo(f"{path}/labels", images_dir=f"{path}/images")
