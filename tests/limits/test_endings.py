"""What goes wrong around the program ends it cleanly."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from support.processes import COMMAND, capped, capped_eval, needs_linux, processor_seconds, refusal
from support.scenes import box, random_scene, truth_of, write

pytestmark = needs_linux


@pytest.fixture
def files(tmp_path):
    truth, found = random_scene(0)
    return write(tmp_path / "gt.json", truth), write(tmp_path / "found.json", found)


def assert_stops_within_a_second(process):
    while processor_seconds(process) < 1:
        assert process.poll() is None, "the run was not long enough to interrupt"
        time.sleep(0.01)
    before = processor_seconds(process)
    process.send_signal(signal.SIGINT)
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert processor_seconds(process) - before < 1
    assert (process.wait(), process.stdout.read(), process.stderr.read()) == (130, b"", b"")


def started(*arguments, **streams):
    return subprocess.Popen(
        [*COMMAND, "eval", "--threads", "2", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A test run in the background would hand down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **streams,
    )


def test_ctrl_c_while_reading(files):
    lines = (json.dumps(box(1, 1, [0, 0, 1, 1], score=1, more=[0] * 999)) + "\n").encode() * 99

    def write_for_ever(pipe):
        with pytest.raises(BrokenPipeError):  # noqa: PT012
            while True:
                pipe.write(lines)

    with started(files[0], "/dev/stdin", stdin=subprocess.PIPE, bufsize=0) as process:
        writer = threading.Thread(target=write_for_ever, args=[process.stdin])
        writer.start()
        assert_stops_within_a_second(process)
        writer.join()


def test_ctrl_c_while_matching(tmp_path):
    """In each of many images, 300 predictions all overlap 300 objects."""
    boxes = [box(key, 1, [n / 99, 0, 50, 50]) for key in range(200) for n in range(300)]
    truth = write(tmp_path / "gt.json", truth_of(boxes, range(200)))
    found = write(tmp_path / "found.json", [{**each, "score": 1} for each in boxes])
    with started(truth, found, "--iou", "0:1:0.01") as process:
        assert_stops_within_a_second(process)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_full_disk(files, flags):
    with Path("/dev/full").open("w") as full:
        assert "No space left on device" in refusal(capped_eval(*files, *flags, stdout=full))


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe(files, flags):
    reading, writing = os.pipe()
    os.close(reading)
    process = capped_eval(*files, *flags, stdout=writing)
    os.close(writing)
    # 1 would say that a requirement was not met.
    assert (process.returncode, process.stderr) == (128 + signal.SIGPIPE, "")


@pytest.mark.parametrize("name", ["out.json", "out.csv", "out.parquet", "voc"])
def test_no_room_for_a_file(files, tmp_path, name):
    """A cap on the size of files stands in for a full disk."""
    script = "from resource import *; setrlimit(RLIMIT_FSIZE, (200, 200)); import detscore.__main__"
    command = [sys.executable, "-B", "-c", script, "convert", files[0], tmp_path / name]
    assert f"{name} cannot be written" in refusal(capped(command))
    assert set(tmp_path.iterdir()) == set(files)


def test_an_unreadable_file(files, tmp_path):
    """A link to itself, since permissions do not stop root."""
    (link := tmp_path / "loop.json").symlink_to(link)
    assert "loop.json cannot be read" in refusal(capped_eval(files[0], link))


FORKING = """
import os, threading, numpy as np, detscore
rows = np.random.default_rng(0).integers(1, 30, (300_000, 7)).astype(float)
rows[:, 0] = np.arange(len(rows)) // 100
labels = {"image_id": rows[::9, 0], "category_id": rows[::9, 6], "bbox": rows[::9, 1:5]}
started = []
threading.setprofile(lambda *event: started or started.append(True))
first = detscore.evaluate(labels, rows, threads=4).map50
assert started and threading.active_count() == 1
if os.fork() == 0:
    os._exit(detscore.evaluate(labels, rows, threads=4).map50 != first)
assert os.wait()[1] == 0
"""


def test_a_fork_after_a_threaded_call():
    process = capped([sys.executable, "-c", FORKING])
    assert process.returncode == 0, process.stderr
