"""Runs each tool on a workload, in fresh processes and in turns."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.job import Figures, Job
from benchmarks.workload import OURS

REPOSITORY = Path(__file__).resolve().parent.parent
LONG_SECONDS = 4  # A run this long varies little, and is not repeated.
BEHIND = 1.5  # Nor is a peer that took this many times as long as another: it sets no ratio.
NOISY_SECONDS = 0.3  # Below this, a busy spell can put any tool that far behind.
WARM_BYTES = 1 << 30  # More than any tool takes for the rows that have a target.


class ToolError(RuntimeError):
    """A tool gave no figures."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    import_seconds: float
    megabytes: float
    reads_files: bool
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
        if not (tools := _worth_repeating(medians(samples, "seconds"))):
            break
    return samples


def floor_seconds(job: Job) -> float:
    """The time to read the input's bytes once, on one thread, from the page cache."""
    given = [Path(job.truth), Path(job.predictions)]
    files = [each for path in given for each in (path, *path.rglob("*")) if each.is_file()]
    block = bytearray(2**20)

    def read_all() -> float:
        started = time.perf_counter()
        for path in files:
            with path.open("rb", buffering=0) as file:
                while file.readinto(block):
                    pass
        return time.perf_counter() - started

    return min(read_all() for _ in range(3))


def _worth_repeating(seconds: dict[str, float]) -> list[str]:
    best_peer = min((each for tool, each in seconds.items() if tool != OURS), default=0)
    limit = min(max(BEHIND * best_peer, NOISY_SECONDS), LONG_SECONDS)
    return [
        tool for tool, each in seconds.items() if each < (LONG_SECONDS if tool == OURS else limit)
    ]


def _warm_memory() -> None:
    """A virtual machine may hand idle memory back to its host, and is then slow to get it again.

    That would be charged to whichever tool came next, and can double its time.
    """
    np.ones(WARM_BYTES, np.uint8)


def _sample(job: Job, interface: str, tool: str) -> Sample:
    runner = f"benchmarks.runners.{interface}.{tool.replace('-', '_')}"
    environment = {
        **os.environ,
        # The only way to size the thread pools of hotcoco and ultrafast-pycocotools.
        "RAYON_NUM_THREADS": str(job.threads),
        # No tool uses BLAS, whose threads spin after NumPy's import and take a core from any.
        "OPENBLAS_NUM_THREADS": "1",
    }
    _warm_memory()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        child = subprocess.run(
            [sys.executable, "-m", "benchmarks.child", runner, json.dumps(job._asdict()), report],
            cwd=REPOSITORY,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
        if child.returncode:
            raise ToolError(f"{tool} exited with status {child.returncode}:\n{child.stderr}")
        return Sample(**json.loads(report.read_text()))
