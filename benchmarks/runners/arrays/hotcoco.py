"""hotcoco, by `COCO.from_arrays` and an (N, 7) array."""

from typing import Any

from hotcoco import COCO, COCOeval

from benchmarks.job import Figures, Job
from benchmarks.runners.in_memory import as_matrix, as_records, prediction_columns, truth_columns


def load(job: Job) -> tuple[Any, ...]:
    truth = truth_columns(job)
    catalogs = as_records(truth["images"]), as_records(truth["categories"])
    return catalogs, truth["annotations"], as_matrix(prediction_columns(job))


def run(job: Job, catalogs: Any, objects: Any, predictions: Any) -> Figures:
    columns = (objects[name] for name in ("image_id", "category_id", "bbox"))
    truth = COCO.from_arrays(*catalogs, *columns, area=objects["area"], iscrowd=objects["iscrowd"])
    evaluator = COCOeval(truth, truth.load_res(predictions), job.task)
    evaluator.run()
    return job.name_figures(evaluator.stats)
