"""hotcoco, on the JSON beside the tables."""

from benchmarks.job import Figures, Job
from benchmarks.runners.files import hotcoco
from benchmarks.runners.tables import as_json


def run(job: Job) -> Figures:
    return hotcoco.run(as_json(job))
