"""Ctrl-C, which a terminal sends to the command and to all its workers."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import numpy as np
import psutil
import pyarrow as pa
import pytest

from support.processes import COMMAND, needs_linux, processor_seconds
from support.scenes import box, truth_of, write
from support.shards import write_shards

pytestmark = needs_linux


def workers_of(process):
    """Once both have started."""
    while process.poll() is None:
        time.sleep(0.01)
        with suppress(psutil.NoSuchProcess):  # Imports run short commands.
            children = psutil.Process(process.pid).children()
            workers = [each for each in children if "--multiprocessing-fork" in each.cmdline()]
            if len(workers) == 2:
                return workers
    pytest.fail(process.stdout.read().decode())


@pytest.mark.parametrize("seconds_of_work", [0, 5], ids=["starting", "matching"])
def test_it_stops_at_once_and_leaves_nothing(tmp_path, seconds_of_work):
    """In each image, 2,000 predictions all overlap 2,000 objects."""
    boxes = [box(key, 1, [n / 99, 0, 50, 50]) for key in range(60) for n in range(2000)]
    truth = write(tmp_path / "gt.json", truth_of(boxes, range(60)))
    found = pa.Table.from_pylist(boxes).append_column("score", [np.ones(len(boxes))])
    arguments = [truth, write_shards(tmp_path / "shards", found), "--iou", "0:1:0.01"]
    with subprocess.Popen(
        [*COMMAND, "eval", *arguments, "--workers", "2"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path / "scratch")},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        workers = workers_of(process)
        while sum(map(processor_seconds, workers)) < seconds_of_work:
            assert process.poll() is None, "the run was not long enough to interrupt"
            time.sleep(0.01)
        before = processor_seconds(process)
        os.killpg(process.pid, signal.SIGINT)
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        assert processor_seconds(process) - before < 0.5
        assert (process.wait(), process.stdout.read()) == (130, b"")
    assert not any(map(psutil.pid_exists, (each.pid for each in workers)))
    assert not any(tmp_path.glob("scratch/*/worker-*/*"))
