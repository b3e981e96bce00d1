"""The awkward inputs, through the command."""

import json
import re

import pytest
from click.testing import CliRunner

from detscore.cli.main import commands


def check_case(folder):
    expected = json.loads((folder / "expected.json").read_text())
    words = ["eval", str(folder / "gt.json"), str(folder / "pred.json"), "--task", expected["task"]]
    for name, value in expected.get("options", {}).items():
        words += [f"--{name.replace('_', '-')}", str(value).strip("[]")]
    run = CliRunner().invoke(commands, [*words, "--json"])
    if "error_mentions" in expected:
        assert (run.exit_code, run.stdout) == (2, ""), folder.name
        message = run.stderr.replace(str(folder), "").lower()
        for token in expected["error_mentions"]:
            assert re.search(rf"(?<![\d.]){token}(?!\.?\d)", message), folder.name
        return
    sizes = {f"mAP50-95_{size}": value for size, value in expected.get("by_size", {}).items()}
    wanted = expected["metrics"] | sizes
    metrics = json.loads(run.stdout)["metrics"]
    assert {name: metrics[name] for name in wanted} == pytest.approx(wanted, abs=1e-5), folder.name


def test_every_case(shared):
    cases = sorted(path.parent for path in shared.glob("cases/*/expected.json"))
    assert len(cases) >= 16
    for folder in cases:
        check_case(folder)
