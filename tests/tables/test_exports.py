import csv
import json
import sys

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import detscore
from detscore.cli.main import commands
from support.scenes import box, random_scene, truth_of, write
from support.tables import rows_of, write_csv

NAMES = ["=SUM(A1)", "+a", "-b", "@c"]
TRUTH = truth_of([box(1, 1, [0, 0, 10, 10]), box(2, 2, [5, 5, 10, 10])], (1, 2, 3), NAMES)
FOUND = [box(1, 1, [0, 0, 10, 8], score=0.9), box(3, 1, [-4, 0, 9, 9], score=0.95)]


def test_tables_hold_what_arithmetic_gives():
    result = detscore.evaluate(TRUTH, FOUND)
    classes = result.to_pandas().set_index("class")
    assert classes.loc[NAMES[0], ["objects", "AP50", "tp", "fp"]].tolist() == [1, 0.5, 1, 1]
    assert result.to_arrow()["AP50"].to_pylist() == [0.5, 0, None, None]
    images = result.to_polars("per_image").select("image_id", "objects", "tp", "fp", "fn")
    assert images.rows() == [(1, 1, 1, 0, 0), (2, 1, 0, 0, 1), (3, 0, 0, 1, 0)]
    matches = result.to_polars("per_match")
    assert matches.select("image_id", "outcome", "iou", "prediction", "label").rows() == [
        (1, "tp", 0.8, 0, 1),
        (3, "fp", None, 1, None),
        (2, "fn", None, None, 2),
    ]
    assert matches.select("xmin", "label_xmin").rows() == [(0, 0), (-4, None), (None, 5)]


@pytest.mark.parametrize(
    "options",
    [{}, {"conf": 0.5}, {"only_images": "labelled", "classes": [1]}, {"protocol": "voc"}],
)
def test_images_add_up_to_the_operating_point(options):
    result = detscore.evaluate(*random_scene(1, images=30), **options)
    point, images = result.operating_point, result.to_pandas("per_image")
    assert images[["tp", "fp", "fn"]].sum().tolist() == [point.tp, point.fp, point.fn]
    assert len(images) == result.to_json()["inputs"]["images"]


def test_no_predictions_leave_only_misses():
    assert detscore.evaluate(TRUTH, []).to_arrow("per_match")["outcome"].to_pylist() == ["fn"] * 2


def test_command_exports_and_names_stay_text(tmp_path):
    gt, pred = write(tmp_path / "gt.json", TRUTH), write_csv(tmp_path / "p.csv", rows_of(FOUND))

    def run(target):
        return CliRunner().invoke(commands, ["eval", str(gt), str(pred), "--export", str(target)])

    assert run(tmp_path / "all").exit_code == 0
    tables = {
        path.stem: list(csv.DictReader(path.read_text().splitlines()))
        for path in (tmp_path / "all").iterdir()
    }
    assert [row["class"] for row in tables["per_class"]] == [f"'{name}" for name in NAMES]
    assert (len(tables["per_image"]), tables["per_match"][1]["xmin"]) == (3, "-4")

    assert run(f"per_match={tmp_path / 'out.parquet'}").exit_code == 0
    stored = pq.read_table(tmp_path / "out.parquet")
    assert stored["class"].to_pylist() == [NAMES[0], NAMES[0], NAMES[1]]
    assert json.loads(stored.schema.metadata[b"detscore"])["format_version"] == 1

    before = pred.read_bytes()
    assert "one of the inputs" in run(pred).stderr
    assert "must end in" in run(tmp_path / "out.xlsx").stderr
    assert pred.read_bytes() == before


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_missing_frame_library_is_named(library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(detscore.InputError, match=f"pip install {library}$"):
        getattr(detscore.evaluate(TRUTH, FOUND), f"to_{library}")()


def test_a_folder_gets_all_its_tables_or_none(tmp_path):
    (tmp_path / "per_match.csv").mkdir()
    with pytest.raises(detscore.InputError, match="is a folder"):
        detscore.evaluate(TRUTH, FOUND).export(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["per_match.csv"]
