"""detscore. PyArrow's import, and that of pandas which it brings on, are not timed."""

from tempfile import TemporaryDirectory

from benchmarks.job import Figures, Job
from benchmarks.runners import convert as conversions
from detscore import convert, evaluate


def load(job: Job) -> tuple[TemporaryDirectory]:
    if job.variant.endswith(("csv", "parquet")):
        import pyarrow.compute
        import pyarrow.csv
        import pyarrow.parquet

        pyarrow.array([])
    return conversions.load(job)


def run(job: Job, folder: TemporaryDirectory) -> Figures:
    side, format = job.variant.split()
    target = f"{folder.name}/{side}.{format}"
    options = {"task": job.task, "threads": job.threads}
    if side == "labels":
        convert(job.truth, target, **options)
    elif side == "predictions":
        convert(job.predictions, target, gt=job.truth, **options)
    else:
        evaluate(job.truth, job.predictions, **options).export(target)
    return conversions.figures_of(folder.name)
