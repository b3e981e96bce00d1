"""`detscore diagnose`, and the files that it exports."""

import csv
import json

import pytest
from click.testing import CliRunner
from pycocotools.coco import COCO

from detscore.cli.main import commands
from support.detectors import healthy
from support.scenes import write


@pytest.fixture
def run(tmp_path):
    truth, found = healthy(images=40)
    truth["categories"][0]["name"] = "=cat\x1b[2J"
    del truth["annotations"][::10]
    paths = write(tmp_path / "gt.json", truth), write(tmp_path / "pred.json", found)
    return lambda *words: CliRunner().invoke(commands, ["diagnose", *map(str, (*paths, *words))])


def test_json_has_the_promised_keys(run):
    document = json.loads(run("--json", "--precision", "0.5").stdout)
    assert list(document["errors"]) == ["cls", "loc", "both", "dupe", "bkg", "miss"]
    assert list(document["errors"]["bkg"]) == ["count", "gain"]
    assert list(document["ap_by_iou"]) == [f"0.{n}" for n in range(50, 100, 5)]
    assert {"width", "height"} <= set(document["box_bias"])
    keys = {"kind", "image", "box", "class", "suggested_class", "score", "source"}
    assert keys <= set(document["suspect_labels"][0])
    assert document["findings"][0]["code"] == "missing_labels"
    assert document["thresholds"]["overall"]["precision"]["precision"] >= 0.5


def test_the_view_ends_with_the_findings(run):
    text = run("--percent").stdout
    assert text.split("\n\n")[-1].startswith("1. Some labels seem to be missing")
    assert "\x1b" not in text
    assert max(map(len, text.splitlines()[2:])) <= 100


def test_exports(run, tmp_path):
    table, document = tmp_path / "out" / "suspects.csv", tmp_path / "suspects.json"
    outcome = run("--json", "--export-suspects", table, "--export-suspects", document)
    suspects = json.loads(outcome.stdout)["suspect_labels"]
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert [float(row["x"]) for row in rows] == [suspect["box"][0] for suspect in suspects]
    assert {row["class"] for row in rows} == {"'=cat\x1b[2J", "dog", "fox", "owl"}
    index = COCO(document)
    assert [
        (each["image_id"], index.cats[each["category_id"]]["name"], each["bbox"])
        for each in index.anns.values()
    ] == [(each["image"], each["class"], each["box"]) for each in suspects]
    assert set(index.imgs) == {each["image"] for each in suspects}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--export-suspects", "gt.json"], "is one of the inputs"),
        (["--export-suspects", "suspects.xls"], "saved as .csv or .json"),
        (["--slice-by", "wether"], "'wether' is neither a CSV file nor one of 'size'"),
        (["--slice-by", "absent.csv"], "cannot be read"),
        (["--recall", "90"], "--recall must be a number from 0 to 1"),
    ],
)
def test_bad_usage(run, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    outcome = run(*words)
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert message in outcome.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
