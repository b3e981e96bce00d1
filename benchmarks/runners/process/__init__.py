"""A whole process, start-up and exit included: a tool's command, or else its shortest script.

The job's variant names one of our commands, or is "script" to have detscore run a script too.
"""

import json
import os
import subprocess
import sys

from benchmarks.job import Figures, Job

SCRIPT = """\
import json
from benchmarks.job import Job
from benchmarks.runners.files.{tool} import run
print(json.dumps(run({job!r})))
"""


def python_output(*arguments: str) -> bytes:
    # As from a user's shell, where nothing holds back the threads of NumPy's BLAS.
    environment = {name: each for name, each in os.environ.items() if "BLAS" not in name}
    command = [sys.executable, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, env=environment, check=True).stdout


def script_figures(tool: str, job: Job) -> Figures:
    return json.loads(python_output("-c", SCRIPT.format(tool=tool, job=job)).splitlines()[-1])
