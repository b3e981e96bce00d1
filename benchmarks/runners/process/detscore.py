"""The `detscore` command."""

import json
import math

from benchmarks.job import Figures, Job
from benchmarks.runners.paired import model_paths
from benchmarks.runners.process import python_output, script_figures


def run(job: Job) -> Figures:
    if job.variant == "script":
        return script_figures("detscore", job)
    models = model_paths(job) if job.variant == "compare" else [job.predictions]
    options = ["--task", job.task, "--threads", str(job.threads), "--json"]
    command = ["-m", "detscore", *job.variant.split(), job.truth, *models, *options]
    document = json.loads(python_output(*command))
    if job.variant == "compare":
        return {each["metric"]: each["difference"] for each in document["differences"]}
    metrics = document["scores"][job.protocol] if job.variant == "explain" else document["metrics"]
    return {name: math.nan if value is None else value for name, value in metrics.items()}
