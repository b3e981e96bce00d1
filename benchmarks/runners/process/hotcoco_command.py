"""hotcoco's `coco` command, which pip installs beside the interpreter."""

import json
import sys
from pathlib import Path

from benchmarks.job import Figures, Job
from benchmarks.runners.paired import model_paths
from benchmarks.runners.process import python_output

HEADLINES = {"mAP50-95": "AP", "mAP50": "AP50", "mAP75": "AP75"}
# The nearest that it has to our commands. We draw 1,000 resamples unless told otherwise.
COMMANDS = {
    "eval": "eval",
    "diagnose": "eval --tide --calibration --diagnostics",
    "compare": "compare --bootstrap 1000",
}


def run(job: Job) -> Figures:
    command = [str(Path(sys.executable).with_name("coco")), *COMMANDS[job.variant].split()]
    command += ["--gt", job.truth, "--iou-type", job.task, "--json"]
    if job.variant == "compare":
        baseline, model = model_paths(job)
        figures = json.loads(python_output(*command, "--dt-a", baseline, "--dt-b", model))["deltas"]
    else:
        rule = ["--lvis"] if job.protocol == "lvis" else []
        figures = json.loads(python_output(*command, "--dt", job.predictions, *rule))["metrics"]
    return {ours: figures[theirs] for ours, theirs in HEADLINES.items()}
