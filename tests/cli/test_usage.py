"""Help, and the slips of someone who types the command for the first time."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from detscore.cli.main import COMMANDS, commands
from support.scenes import random_scene, write


def run(*words):
    return CliRunner().invoke(commands, list(map(str, words)))


def modules_after(*words):
    code = (
        "import sys; from detscore.cli.main import commands; "
        "commands(standalone_mode=False); print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, check=True)
    return set(done.stderr.decode().split())


@pytest.fixture
def files(tmp_path):
    sides = random_scene(0, "bbox")
    return [write(tmp_path / name, side) for name, side in zip("gp", sides, strict=True)]


@pytest.mark.parametrize(
    ("typed", "meant"), [("evaluate", "eval"), ("Diagnosis", "diagnose"), ("gt.json", "eval")]
)
def test_an_unknown_command_gets_the_nearest(typed, meant):
    outcome = run(typed, "pred.json")
    assert outcome.exit_code == 2
    assert f"Did you mean `detscore {meant}`?" in outcome.stderr


@pytest.mark.parametrize("command", ["eval", "diagnose", "explain"])
def test_a_glob_that_the_shell_expanded_is_not_listed_whole(command):
    outcome = run(command, "labels", *(f"{n}.txt" for n in range(500)))
    assert outcome.exit_code == 2
    assert "'1.txt', '2.txt' and 497 more" in outcome.stderr
    assert "give their folder" in outcome.stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_every_option_once(name):
    listed = [line.split()[:2] for line in run(name, "-h").stdout.splitlines() if line[:3] == "  -"]
    flags = [word.rstrip(",") for words in listed for word in words if word.startswith("--")]
    own = [flag for each in commands.get_command(None, name).params for flag in each.opts]
    assert sorted(flags) == sorted(["--help", *(flag for flag in own if flag.startswith("--"))])


@pytest.mark.parametrize("command", ["eval", "diagnose", "explain", "compare"])
def test_every_table_starts_with_the_labels_that_were_read(command, files):
    others = [f"new={files[1]}", "--resamples", "20"] if command == "compare" else []
    assert run(command, *files, *others).stdout.startswith(f"Labels       {files[0]} (COCO JSON)")


def test_the_table_accounts_for_labels_that_need_not_be_found(files):
    truth, _ = random_scene(0, "bbox")
    crowds = sum(label["iscrowd"] for label in truth["annotations"])
    assert f"'Objects' leaves out {crowds} labels" in run("eval", *files).stdout
    assert "leaves out" not in run("eval", *files, "--protocol", "lvis").stdout


def test_a_run_loads_only_what_it_needs(files):
    assert "numpy" not in modules_after("--help")
    heavy = {"matplotlib", "pyarrow", "rich", "lxml", "PIL", "detscore.api.exports"}
    assert not heavy & modules_after("eval", *files, "--quiet")
