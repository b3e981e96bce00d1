"""vernier, by its native interface: its `COCOeval` would load the files with pycocotools."""

from pathlib import Path

from vernier import instance

from benchmarks.job import Figures, Job


def run(job: Job) -> Figures:
    if job.protocol == "lvis":
        summary = _lvis_summary(job)
    elif job.task in ("segm", "boundary"):
        summary = _mask_summary(job)
    else:
        summary = _plain_summary(job)
    return job.name_figures(summary.stats)


def evaluator_of(job: Job) -> instance.Evaluator:
    overlap = {"bbox": instance.Bbox, "segm": instance.Segm, "keypoints": instance.Keypoints}
    return instance.Evaluator(iou=overlap[job.task](), max_dets=tuple(job.caps()))


def _plain_summary(job: Job) -> instance.Summary:
    return evaluator_of(job).evaluate(
        _truth(job), Path(job.predictions).read_bytes(), num_threads=job.threads
    )


def _mask_summary(job: Job) -> instance.Summary:
    # vernier refuses a record with no box, and `Evaluator` sizes a mask by that box. A dummy box
    # and the grid functions, which can size by pixels, are its cheapest way to the same figures.
    truth = _truth(job)
    predictions = Path(job.predictions).read_bytes()
    if b'"bbox"' not in predictions[: predictions.find(b'"score"')]:
        predictions = predictions.replace(b'"score"', b'"bbox":[0,0,0,0],"score"')
    options = {**_grid_options(job), "dt_area": "mask"}
    if job.task == "boundary":
        ratio = instance.Boundary().dilation_ratio
        grid = instance.evaluate_boundary_grid(truth, predictions, dilation_ratio=ratio, **options)
    else:
        grid = instance.evaluate_segm_grid(truth, predictions, **options)
    return grid.accumulate(job.caps()).summarize()


def _lvis_summary(job: Job) -> instance.Summary:
    # `Evaluator` has no LVIS summary.
    truth = instance.CocoDataset.from_lvis_json(Path(job.truth).read_bytes())
    predictions = Path(job.predictions).read_bytes()
    grid = instance.evaluate_bbox_grid(truth, predictions, **_grid_options(job))
    return grid.accumulate(job.caps()).summarize_lvis(truth)


def _truth(job: Job) -> instance.CocoDataset:
    return instance.CocoDataset.from_json(Path(job.truth).read_bytes())


def _grid_options(job: Job) -> dict[str, object]:
    return {
        "parity_mode": "strict",
        "max_dets_per_image": job.max_dets,
        "use_cats": True,
        "num_threads": job.threads,
    }
