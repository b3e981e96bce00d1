"""Runs each tool on a workload, in fresh processes and in turns."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.job import Figures, Job

REPOSITORY = Path(__file__).resolve().parent.parent


class ToolError(RuntimeError):
    """A tool gave no figures."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    import_seconds: float
    megabytes: float
    figures: Figures


Samples = dict[str, list[Sample]]  # By tool, one to a round.


def medians(samples: Samples, field: str) -> dict[str, float]:
    return {
        tool: statistics.median(getattr(sample, field) for sample in rounds)
        for tool, rounds in samples.items()
    }


def measure(job: Job, interface: str, tools: Sequence[str], rounds: int) -> Samples:
    samples: Samples = {tool: [] for tool in tools}
    for round_number in range(rounds):
        # A different tool opens each round, so that a cold page cache or a busy spell is not
        # always charged to the same one.
        first = round_number % len(tools)
        for tool in [*tools[first:], *tools[:first]]:
            samples[tool].append(_sample(job, interface, tool))
    return samples


def _sample(job: Job, interface: str, tool: str) -> Sample:
    runner = f"benchmarks.runners.{interface}.{tool.replace('-', '_')}"
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        child = subprocess.run(
            [sys.executable, "-m", "benchmarks.child", runner, json.dumps(job._asdict()), report],
            cwd=REPOSITORY,
            # The only way to size the thread pools of hotcoco and ultrafast-pycocotools.
            env={**os.environ, "RAYON_NUM_THREADS": str(job.threads)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
        if child.returncode:
            raise ToolError(f"{tool} exited with status {child.returncode}:\n{child.stderr}")
        return Sample(**json.loads(report.read_text()))
