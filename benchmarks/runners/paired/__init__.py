"""From two scored models to their differences, with intervals from paired resamples."""

from pathlib import Path

from benchmarks.job import Job

SECOND_MODEL = "second-model.json"
RESAMPLES = 100


def model_paths(job: Job) -> tuple[str, str]:
    return job.predictions, str(Path(job.predictions).with_name(SECOND_MODEL))
