"""`detscore history` on other tools' logs."""

import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner

from detscore import History, InputError
from detscore.cli.main import commands

HEADER = "epoch,train/box_loss,metrics/mAP50(B),metrics/mAP50-95(B),val/box_loss\n"
CSV = HEADER + "1,3,0.5,0.2,3\n2,2,0.6,0.4,2\n3,1,0.7,0.4,2\n"


def run(*words):
    return CliRunner().invoke(commands, ["history", *map(str, words)])


def document(*words):
    return json.loads(run(*words, "--json").stdout, parse_constant=pytest.fail)


@pytest.fixture
def log(tmp_path):
    def write(content, name="log"):
        if not isinstance(content, str):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode())
        return path

    return write


@pytest.mark.parametrize(
    ("name", "step", "columns", "scale"),
    [
        ("ultralytics_detect_2023_results.csv", "epoch", {"bbox": "metrics/mAP50-95(B)"}, 1),
        ("ultralytics_obb_results.csv", "epoch", {"bbox": "metrics/mAP50-95(B)"}, 1),
        (
            "ultralytics_segment_results.csv",
            "epoch",
            {"bbox": "metrics/mAP50-95(B)", "segm": "metrics/mAP50-95(M)"},
            1,
        ),
        (
            "ultralytics_pose_results.csv",
            "epoch",
            {"bbox": "metrics/mAP50-95(B)", "keypoints": "metrics/mAP50-95(P)"},
            1,
        ),
        ("mmdet_bbox_scalars.json", "step", {"bbox": "coco/bbox_mAP"}, 1),
        ("mmdet_segm_scalars.json", "step", {"bbox": "coco/bbox_mAP", "segm": "coco/segm_mAP"}, 1),
        ("mmpose_scalars.json", "step", {"keypoints": "coco/AP"}, 1),
        ("detectron2_bbox_metrics.json", "iteration", {"bbox": "bbox/AP"}, 100),
        ("detectron2_no_eval_metrics.json", "iteration", {}, 100),
    ],
)
def test_real_logs_peak_where_their_own_column_does(shared, name, step, columns, scale):
    path = shared / "data/training-logs" / name
    lines = path.read_text().splitlines()
    is_csv = path.suffix == ".csv"
    rows = list(csv.DictReader(lines, skipinitialspace=True) if is_csv else map(json.loads, lines))
    runs = document(path)["runs"]
    assert [each["task"] for each in runs] == list(columns)
    assert ("holds no evaluation" in run(path).stdout) == (not columns)
    for each, column in zip(runs, columns.values(), strict=True):
        curve = {int(row[step]): float(row[column]) / scale for row in rows if column in row}
        assert {point["step"]: point["mAP50-95"] for point in each["points"]} == curve
        peak = max(curve, key=curve.get) if any(curve.values()) else None
        assert (each["best"] or {}).get("step") == peak


def test_the_earliest_of_equal_steps_is_best_unless_another_figure_decides(log):
    assert document(log(CSV))["runs"][0]["best"] == {"step": 2, "mAP50": 0.6, "mAP50-95": 0.4}
    assert document(log(CSV), "--by", "map50")["runs"][0]["best"]["step"] == 3
    refused = run(log(CSV), "--by", "mAP75")
    assert (refused.exit_code, "Choose from mAP50, mAP50-95" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace(",", ";").replace("0.", "0,"),
        "My run\n\n" + CSV.upper() + ",,,,\n",
        CSV.replace("mAP50-95(B)", "mAP_0.5:0.95").replace("mAP50(B)", "mAP_0.5"),
        HEADER + "".join(CSV.splitlines(keepends=True)[:0:-1]),
        CSV + "4,1,0.9",
        "\r".join(",".join(line.split(",")[::-1]) for line in CSV.splitlines()),
    ],
    ids=["windows", "decimal commas", "title", "yolov5", "sorted", "cut off", "reordered"],
)
def test_a_table_as_people_save_it(log, saved):
    points = History(log(saved)).runs[0].points
    assert [(at["step"], at["mAP50"], at["mAP50-95"]) for at in points] == [
        (1, 0.5, 0.2),
        (2, 0.6, 0.4),
        (3, 0.7, 0.4),
    ]


def test_a_runs_folder_and_its_settings(log):
    log("task: obb\nmode: train\n", "run/args.yaml")
    assert History(log(CSV, "run/results.csv").parent).runs[0].task == "obb"


@pytest.mark.parametrize(
    ("row", "task", "figures"),
    [
        (
            {"step": 5, "coco/bbox_mAP": 0.3, "coco/bbox_mAP_50": 0.5, "coco/bbox_mAP_l": -1},
            "bbox",
            {"mAP50-95": 0.3, "mAP50": 0.5, "mAP50-95_large": None},
        ),
        ({"step": 5, "pascal_voc/mAP": 0.8, "pascal_voc/AP50": 0.8}, "bbox", {"mAP50": 0.8}),
        ({"step": 5, "dota/mAP": 0.7, "dota/AP50": 0.7}, "obb", {"mAP50": 0.7}),
        ({"step": 5, "lvis/segm_APr": 0.1}, "segm", {"mAP50-95_rare": 0.1}),
        ({"step": 5, "coco/AP .75": 0.2}, "keypoints", {"mAP75": 0.2}),
        (
            {"iteration": 5, "my_val/segm/AP": 0.5, "my_val/segm/APs": np.nan, "segm/AP-cat": 9},
            "segm",
            {"mAP50-95": 0.005, "mAP50-95_small": None},
        ),
    ],
)
def test_names_and_scales_become_ours(log, row, task, figures):
    (found,) = document(log([row]))["runs"]
    assert (found["task"], found["best"]) == (task, {"step": 5, **figures})


@pytest.mark.parametrize(("step", "unit", "loss"), [(1, "epoch", [3]), (100, "iteration", [4, 2])])
def test_openmmlab_numbers_evaluations_by_epoch_or_by_iteration(log, step, unit, loss):
    training = [{"step": 50, "epoch": 1, "loss": 4}, {"step": 100, "epoch": 1, "loss": 2}]
    (found,) = History(log([*training, {"step": step, "coco/bbox_mAP": 0.3}])).runs
    assert (found.unit, [point["loss"] for point in found.losses["train"]]) == (unit, loss)


def test_a_resumed_run_replaces_the_epochs_that_it_repeats(log):
    found = document(log(CSV + HEADER + "2,2,0.6,0.3,2\n"))
    assert [(at["step"], at["mAP50-95"]) for at in found["runs"][0]["points"]] == [
        (1, 0.2),
        (2, 0.3),
    ]
    assert "restarted" in found["warnings"][0]
    assert "did better: bbox mAP50-95 0.400 at 2." in found["warnings"][0]


@pytest.mark.parametrize(
    ("ending", "steps"), [([], [50]), ([{"iteration": 99, "bbox/AP": 9}], [99])]
)
def test_a_fresh_start_replaces_the_old_run_once_it_is_evaluated(log, ending, steps):
    start = [{"iteration": step, "total_loss": 1 / step} for step in (19, 39)]
    path = log([*start, {"iteration": 50, "bbox/AP": 40}, *start, *ending])
    assert [point["step"] for point in History(path).runs[0].points] == steps


def test_runs_are_named_and_unlike_rules_are_warned_of(log):
    one, other = log(CSV, "a/results.csv"), log(CSV, "b/results.csv")
    alike = document(one, other)
    assert ([each["name"] for each in alike["runs"]], alike["warnings"]) == (["a", "b"], [])
    mixed = run(f"[red]={one}", log([{"iteration": 5, "bbox/AP": 40}]))
    assert "[red]: Boxes" in mixed.stdout
    assert "different rules ('ultralytics', 'coco')" in mixed.stderr


EPOCHS = np.arange(60)
RISE = 0.6 * np.minimum(EPOCHS / 20, 1)


@pytest.mark.parametrize(
    ("strict", "loose", "val_loss", "codes"),
    [
        (EPOCHS / 100, EPOCHS / 80, 2 - EPOCHS / 60, ["rising"]),
        (RISE, RISE, 2 - RISE, ["plateau"]),
        (RISE - EPOCHS / 400, RISE, 2 - RISE, ["decline"]),
        (RISE, RISE + EPOCHS / 300, 2 - RISE, ["plateau", "stalled_localisation"]),
        (RISE, RISE, 2 - RISE + EPOCHS / 100, ["plateau", "overfitting"]),
        (0 * RISE, 0 * RISE, 2 - RISE, ["no_signal"]),
    ],
)
def test_trends(log, strict, loose, val_loss, codes):
    rows = zip(EPOCHS, 3 - EPOCHS / 30, loose, strict, val_loss, strict=True)
    path = log(HEADER + "".join(",".join(map(str, row)) + "\n" for row in rows))
    assert [each["code"] for each in document(path)["runs"][0]["findings"]] == codes


def test_noise_alone_is_rarely_called_a_trend(log):
    alarms = 0
    for noise in np.random.default_rng(0).normal(0, 0.02, (40, 3, 60)):
        rows = np.column_stack([EPOCHS, 3 - EPOCHS / 30, *np.add(noise, [[0.7], [0.5], [0.3]])])
        path = log(HEADER + "".join(",".join(map(str, row)) + "\n" for row in rows))
        findings = History(path).to_json()["runs"][0]["findings"]
        alarms += any(each["code"] != "plateau" for each in findings)
    assert alarms <= 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV.replace("0.6", "high"), "log:3: .* is 'high', not a number"),
        (CSV.replace("0.6", "60"), "log:3: .* must lie from 0 to 1"),
        (CSV.replace("2,2,", "2,"), "log:3 has 4 values under 5 columns"),
        (CSV.replace("2,2,", "2.5,2,"), "log:3: epoch must be a whole number"),
        ('{"step": 1, "loss": 2}\n[1]\n', "log:2 is not a JSON object"),
        ('{"step": 1, "coco/AP": [1]}\n', r"log:1: coco/AP is \[1\], not a number"),
        ('{"images": []}', "not a training log"),
        ("a,b\n1,2\n", "not a training log"),
    ],
)
def test_bad_input_names_the_line(log, content, message):
    with pytest.raises(InputError, match=message):
        History(log(content))


def test_spaced_json_and_an_unscaled_minus_one(log):
    (found,) = document(log('{ "iteration": 9, "bbox/AP": 25, "bbox/APs": -1 }\n'))["runs"]
    assert found["best"] == {"step": 9, "mAP50-95": 0.25, "mAP50-95_small": None}
