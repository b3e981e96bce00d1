"""vernier, by `CocoDataset.from_arrays`, and an (N, 7) array or the arrays of each image."""

from typing import Any

from vernier import instance

from benchmarks.job import Figures, Job
from benchmarks.runners import in_memory
from benchmarks.runners.files.vernier import evaluator_of


def load(job: Job) -> tuple[Any, ...]:
    truth, found = in_memory.truth_columns(job), in_memory.prediction_columns(job)
    if job.task == "bbox":
        return truth_arguments(truth), in_memory.as_matrix(found)
    (images,) = in_memory.dict_batches(found, [truth["images"]["id"]])
    return truth_arguments(truth), list(map(_laid_out, images))


def truth_arguments(truth: Any) -> tuple[Any, ...]:
    categories = in_memory.as_records(truth["categories"])
    return truth["images"], _laid_out(truth["annotations"]), categories


def run(job: Job, truth: Any, predictions: Any) -> Figures:
    dataset = instance.CocoDataset.from_arrays(*truth)
    summary = evaluator_of(job).evaluate(dataset, predictions, num_threads=job.threads)
    return job.name_figures(summary.stats)


def _laid_out(columns: Any) -> Any:
    if "keypoints" in columns:
        points = columns["keypoints"].astype(float)
        columns["keypoints"] = points.reshape(len(points), -1, 3)
    if "masks" in columns:
        columns["rles"] = [
            {"size": tuple(runs["size"]), "counts": runs["counts"].encode()}
            for runs in columns.pop("masks")
        ]
    return columns
