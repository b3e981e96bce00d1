"""Runs Python or the command in a process of its own, under caps on memory and time."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and devices")

COMMAND = [sys.executable, "-m", "detscore"]


def capped(command, *, megabytes=1000, seconds=20, **streams):
    """Time is the processor's, so that a busy machine fails no test."""
    import resource

    def set_caps():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.run(command, preexec_fn=set_caps, text=True, timeout=30 * seconds, **streams)


def capped_eval(*arguments, **caps):
    return capped([*COMMAND, "eval", "--threads", "2", *map(str, arguments)], **caps)


def processor_seconds(process):
    """So far. Unlike the time on the clock, it does not grow when the machine is busy."""
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def refusal(process):
    """Its one message."""
    assert (process.returncode, process.stderr.count("\n")) == (2, 1), process.stderr
    assert process.stderr.startswith("Error: ")
    return process.stderr
