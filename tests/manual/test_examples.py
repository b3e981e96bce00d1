"""Runs the manual's commands and Python. Examples with `>>>` are pytest's own doctests."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from detscore.cli.main import commands
from support.manual_pages import PAGES, fenced
from support.manual_project import write_project

# A user's own cluster or bucket, and the frameworks that only tests/frameworks has.
OUT_OF_REACH = re.compile(r"://|transformers|YOLO\(|torch\b")
# The names that the Python examples take as given.
GIVEN = """
import numpy as np
import detscore
from detscore import Protocol

truth = detscore.read_ground_truth("gt.json")
baseline = old = detscore.evaluate(truth, "old.json")
result = new = detscore.evaluate(truth, "new.json")
score, first_epoch = 0.5, 0
loader = [([None], [{"boxes": [[0, 0, 10, 10]], "labels": [0]}])]
model = lambda images: [{"boxes": [[0, 0, 10, 8]], "labels": [0], "scores": [0.9]} for _ in images]
train_one_epoch, predict, save = lambda model: 1.0, lambda model: "new.json", lambda model: None
"""


def typed(page):
    lines = (line for block in fenced(page, "sh", "") for line in block.splitlines())
    return [
        line for line in lines if line.startswith("detscore ") and not OUT_OF_REACH.search(line)
    ]


def scripts(page):
    return [block for block in fenced(page, "python") if ">>>" not in block]


def pages_with(examples):
    return pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda at: at.name)


def run(line):
    outcome = CliRunner().invoke(commands, shlex.split(line, comments=True)[1:])
    is_gate = "--require" in line and "NOT MET" in outcome.stdout
    assert outcome.exit_code == is_gate, f"{line}\n{outcome.output}{outcome.exception!r}"
    return outcome.stdout


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    write_project(folder)
    return folder


@pytest.fixture
def project(original, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "project"))


@pytest.mark.usefixtures("project")
@pages_with(typed)
def test_commands_succeed(page):
    for line in typed(page):
        assert run(line)


@pytest.mark.usefixtures("project")
@pages_with(lambda page: fenced(page, "console"))
def test_commands_print_what_is_shown(page):
    """In a `console` block, `...` stands for anything."""
    checker = doctest.OutputChecker()
    for block in fenced(page, "console"):
        line, shown = block.removeprefix("$ ").split("\n", 1)
        printed = run(line)
        assert checker.check_output(shown, printed, doctest.ELLIPSIS), printed


@pytest.mark.usefixtures("project")
@pages_with(scripts)
def test_python_runs(page):
    """In a process of its own, since an example may replace pycocotools."""
    for script in scripts(page):
        compile(script, page.name, "exec")
    runnable = [script for script in scripts(page) if not OUT_OF_REACH.search(script)]
    done = subprocess.run(
        [sys.executable, "-c", "\n".join([GIVEN, *runnable])],
        env=os.environ | {"MPLBACKEND": "agg"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
