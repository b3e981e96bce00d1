"""hotcoco's `StreamingEval`, given records and an (N, 7) array for each batch."""

from typing import Any

from hotcoco import StreamingEval

from benchmarks.job import Figures, Job
from benchmarks.runners import in_memory
from benchmarks.runners.in_memory import as_matrix, as_records, split_by_images


def load(job: Job) -> tuple[Any, ...]:
    truth = in_memory.truth_columns(job)
    groups = in_memory.image_batches(truth)
    batches = zip(
        (as_records({"id": ids}) for ids in groups),
        map(as_records, split_by_images(truth["annotations"], groups)),
        map(as_matrix, split_by_images(in_memory.prediction_columns(job), groups)),
        strict=True,
    )
    return as_records(truth["categories"]), list(batches)


def run(job: Job, categories: Any, batches: Any) -> Figures:
    stream = StreamingEval(categories, job.task)
    for batch in batches:
        stream.update(*batch)
    evaluator = stream.finalize()
    evaluator.accumulate()
    evaluator.summarize()
    return job.name_figures(evaluator.stats)
