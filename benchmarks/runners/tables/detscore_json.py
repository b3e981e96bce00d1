"""detscore, on the JSON beside the tables."""

from benchmarks.job import Figures, Job
from benchmarks.runners.files import detscore
from benchmarks.runners.tables import as_json


def run(job: Job) -> Figures:
    return detscore.run(as_json(job))
