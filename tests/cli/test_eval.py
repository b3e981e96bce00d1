"""The command, as a shell sees it."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import detscore
from detscore.cli import output
from detscore.cli.main import commands
from support.reference import pycocotools_eval
from support.scenes import random_scene, write

SCENE = random_scene(0, "segm")
MASKS, BOXES = (pycocotools_eval(*SCENE, task).stats for task in ("segm", "bbox"))


@pytest.fixture
def run(tmp_path):
    files = [str(write(tmp_path / name, side)) for name, side in zip("gp", SCENE, strict=True)]
    return lambda *words: CliRunner().invoke(commands, ["eval", *files, *words])


def test_json_has_the_richest_task_and_the_boxes_beside_it(run):
    document = json.loads(run("--json", "--percent").stdout, parse_constant=pytest.fail)
    assert (document["format_version"], document["task"], document["protocol"]) == (
        1,
        "segm",
        "coco",
    )
    assert document["metrics"]["mAP50-95"] == pytest.approx(MASKS[0], abs=1e-12)
    assert document["also"]["bbox"]["metrics"]["mAP50-95"] == pytest.approx(BOXES[0], abs=1e-12)
    assert document["per_class"]["class 3"]["AP50"] is None
    assert "also" not in json.loads(run("--json", "--task", "segm").stdout)


def test_the_table(run):
    text = run("--percent").stdout
    assert f"Masks:  mAP50 {100 * MASKS[1]:.1f}   mAP75 {100 * MASKS[2]:.1f}" in text
    assert f"Boxes:  mAP50 {100 * BOXES[1]:.1f}" in text
    assert text.splitlines()[-1].startswith("task:segm|protocol:coco|iou:0.5:0.95:0.05|cap:100|")


@pytest.mark.parametrize(
    ("target", "status"),
    [
        (f"mAP50>={MASKS[1]:.17f}", 0),
        (f"mAP50>{MASKS[1]:.17f}", 1),
        ("map50-95 >= 99%", 1),
        ("recall[class 0]>0.01", 0),
        ("AP50[class 3]>=0", 1),
        ("mAP>=0.5", 2),
        ("mAP50>=85", 2),
        ("mAP50", 2),
    ],
)
def test_require(run, target, status):
    outcome = run("--require", target)
    assert outcome.exit_code == status
    assert ["Met: ", "NOT MET: ", "Error: --require"][status] in outcome.output


def test_a_zero_is_an_option_like_any_other(run):
    assert json.loads(run("--json", "--conf", "0").stdout)["operating_point"]["conf"] == 0


def test_warnings_go_to_stderr_unless_quiet(run, tmp_path):
    truth = {**SCENE[0], "annotations": SCENE[0]["annotations"] * 2}
    write(tmp_path / "g", truth)
    assert "Warning: " in run().stderr
    quiet = run("--quiet", "--json")
    assert quiet.stderr == ""
    assert json.loads(quiet.stdout)["warnings"]


def test_bad_input_gives_one_line_and_status_2(tmp_path):
    words = [sys.executable, "-m", "detscore", "eval", str(tmp_path / "absent.json"), "x"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "absent.json" in done.stderr


def test_version_and_help():
    assert (
        CliRunner().invoke(commands, ["--version"]).stdout == f"detscore {detscore.__version__}\n"
    )
    assert "eval" in CliRunner().invoke(commands, ["--help"]).stdout


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, detscore; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_long_work_shows_a_bar_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(output, "SECONDS_BEFORE_BAR", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with output.progress_bar(quiet=False) as progress:
        progress("Reading [red]x", 1, 2)
    assert "Reading [red]x" in capsys.readouterr().err


def test_the_demo_scores_its_files_and_spares_other_folders(tmp_path):
    folder = tmp_path / "demo"
    shown = CliRunner().invoke(commands, ["demo", str(folder)]).stdout
    files = (json.loads((folder / name).read_text()) for name in ("labels.json", "better.json"))
    assert f"mAP50-95 {pycocotools_eval(*files).stats[0]:.3f}" in shown
    assert CliRunner().invoke(commands, ["demo", str(tmp_path)]).exit_code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["demo"]
