"""One measurement, alone in its process: `python -m benchmarks.child RUNNER JOB REPORT`.

Whatever this file imports counts towards the tool's memory, and spares the tool the time of
importing it. So it keeps to a little of the standard library.
"""

import importlib
import json
import resource
import sys
from pathlib import Path
from time import perf_counter

from benchmarks.job import Job


def peak_megabytes() -> float:
    if sys.platform == "linux":
        # Not ru_maxrss: Linux carries that across fork and exec, so it can be the parent's peak.
        words = Path("/proc/self/status").read_text().split()
        return int(words[words.index("VmHWM:") + 1]) * 1024 / 1e6
    return _megabytes(resource.RUSAGE_SELF)


def _megabytes(who: int) -> float:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main(runner_module: str, job_json: str, report_path: str) -> None:
    job = Job(**json.loads(job_json))

    started = perf_counter()
    runner = importlib.import_module(runner_module)
    import_seconds = perf_counter() - started

    inputs = runner.load(job) if hasattr(runner, "load") else ()

    started = perf_counter()
    figures = runner.run(job, *inputs)
    seconds = perf_counter() - started

    sample = {
        "seconds": seconds,
        "import_seconds": import_seconds,
        # Some runners start a command.
        "megabytes": max(peak_megabytes(), _megabytes(resource.RUSAGE_CHILDREN)),
        "reads_files": not inputs,
        "figures": figures,
    }
    # A file of its own, since the peers print their summaries to stdout.
    Path(report_path).write_text(json.dumps(sample))


if __name__ == "__main__":
    main(*sys.argv[1:])
