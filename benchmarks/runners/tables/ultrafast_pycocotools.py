"""ultrafast-pycocotools, on the JSON beside the tables."""

from benchmarks.job import Figures, Job
from benchmarks.runners.files import ultrafast_pycocotools
from benchmarks.runners.tables import as_json


def run(job: Job) -> Figures:
    return ultrafast_pycocotools.run(as_json(job))
