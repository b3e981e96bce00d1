"""`import numpy` and no more: what any of the tools costs at the least."""

from benchmarks.job import Figures, Job
from benchmarks.runners.process import python_output


def run(job: Job) -> Figures:
    python_output("-c", "import numpy")
    return {}
