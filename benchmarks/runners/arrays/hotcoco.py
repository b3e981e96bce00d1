"""hotcoco, by `COCO.from_arrays` and an (N, 7) array. It takes poses only as records."""

from typing import Any

from hotcoco import COCO, COCOeval

from benchmarks.job import Figures, Job
from benchmarks.runners.in_memory import as_matrix, as_records, prediction_columns, truth_columns


def load(job: Job) -> tuple[Any, ...]:
    truth = truth_columns(job)
    as_columns = () if job.task == "keypoints" else ("annotations",)
    document = {
        section: columns if section in as_columns else as_records(columns)
        for section, columns in truth.items()
    }
    return document, *result_arguments(prediction_columns(job))


def result_arguments(found: Any) -> tuple[Any, dict[str, Any]]:
    """The predictions, and the keywords that go with them."""
    if "keypoints" in found:
        return as_records(found), {}
    return as_matrix(found), _masks(found)


def run(job: Job, document: Any, predictions: Any, keywords: Any) -> Figures:
    truth = COCO(document) if job.task == "keypoints" else _from_arrays(**document)
    evaluator = COCOeval(truth, truth.load_res(predictions, **keywords), job.task)
    evaluator.run()
    return job.name_figures(evaluator.stats)


def _from_arrays(images: Any, categories: Any, annotations: Any) -> COCO:
    columns = (annotations[name] for name in ("image_id", "category_id", "bbox"))
    others = {name: annotations[name] for name in ("area", "iscrowd")}
    return COCO.from_arrays(images, categories, *columns, **others, **_masks(annotations))


def _masks(columns: Any) -> dict[str, Any]:
    return {"segmentation": list(columns["segmentation"])} if "segmentation" in columns else {}
