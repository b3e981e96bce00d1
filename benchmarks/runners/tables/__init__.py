"""From two tables to the summary. No peer reads one, so they get the same numbers as COCO JSON."""

from pathlib import Path

from benchmarks.job import Job


def as_json(job: Job) -> Job:
    folder = Path(job.truth).parent
    truth, predictions = folder / "truth.json", folder / "predictions.json"
    return job._replace(truth=str(truth), predictions=str(predictions))
