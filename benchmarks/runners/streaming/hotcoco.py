"""hotcoco's `StreamingEval`, given for each batch records and what `load_res` takes fastest."""

from typing import Any

from hotcoco import StreamingEval, mask

from benchmarks.job import Figures, Job
from benchmarks.runners import in_memory
from benchmarks.runners.arrays.hotcoco import result_arguments
from benchmarks.runners.in_memory import as_records, split_by_images


def load(job: Job) -> tuple[Any, ...]:
    truth = in_memory.truth_columns(job)
    groups = in_memory.image_batches(truth, job)
    images = {image["id"]: image for image in as_records(truth["images"])}
    batches = zip(
        ([images[key] for key in ids.tolist()] for ids in groups),
        map(as_records, split_by_images(truth["annotations"], groups)),
        map(result_arguments, split_by_images(in_memory.prediction_columns(job), groups)),
        strict=True,
    )
    if job.variant == "bitmaps":
        outputs = (outputs for _, outputs in in_memory.training_batches(job))
        bitmaps = [[image["masks"] for image in batch] for batch in outputs]
    else:
        bitmaps = [[]] * len(groups)
    return as_records(truth["categories"]), list(zip(batches, bitmaps, strict=True))


def run(job: Job, categories: Any, batches: Any) -> Figures:
    stream = StreamingEval(categories, job.task)
    for (images, objects, (predictions, keywords)), bitmaps in batches:
        if bitmaps:
            encoded = [mask.encode(each) for image in bitmaps for each in image.view("uint8")]
            keywords = {"segmentation": encoded}
        stream.update(images, objects, predictions, **keywords)
    evaluator = stream.finalize()
    evaluator.accumulate()
    evaluator.summarize()
    return job.name_figures(evaluator.stats)
