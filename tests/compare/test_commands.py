"""`eval --ci`, `compare` and `explain`, as a shell sees them."""

import json

import pytest
from click.testing import CliRunner

import detscore
from detscore.cli.main import commands
from support.models import finding, single_objects
from support.scenes import random_scene, write


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = single_objects(200, ("cat", "dog"))
    write(tmp_path / "gt.json", truth)
    for name, count in (("old", 160), ("new", 120), ("lr=0.1", 160)):
        (tmp_path / name).mkdir()
        write(tmp_path / name / "p.json", finding(truth, range(count)))
    masks, found = random_scene(0, "segm")
    write(tmp_path / "masks.json", masks)
    write(tmp_path / "all.json", found)
    write(tmp_path / "half.json", found[::2])


def run(line):
    return CliRunner().invoke(commands, line.split())


def document_of(line):
    return json.loads(run(f"{line} --json").stdout, parse_constant=pytest.fail)


def test_eval_gives_intervals_only_when_asked():
    assert "intervals" not in document_of("eval gt.json old/p.json")
    document = document_of("eval gt.json old/p.json --ci --seed 4 --resamples 50")
    expected = detscore.intervals(detscore.evaluate("gt.json", "old/p.json"), seed=4, resamples=50)
    assert document["intervals"]["mAP50"] == list(expected["mAP50"])
    assert document["intervals"]["mAP50-95_large"] == [None, None]
    assert document["per_class_intervals"]["dog"]["AP50"] == list(expected.per_class["dog"]["AP50"])
    low, high = expected["mAP50"]
    text = run("eval gt.json old/p.json --ci --seed 4 --resamples 50 --percent").stdout
    assert f"80.2 [{100 * low:.1f}, {100 * high:.1f}]" in text


def test_compare_names_the_models_and_signs_the_difference():
    document = document_of("compare gt.json old/p.json mine=new/p.json lr=0.1/p.json")
    assert [each["name"] for each in document["models"]] == ["old", "mine", "lr=0.1"]
    assert document["models"][1]["metrics"]["mAP50"] == pytest.approx(61 / 101)
    first = document["differences"][0]
    assert list(first) == ["model", "baseline", "metric", "difference", "interval", "p_value"]
    assert (first["model"], first["baseline"], first["metric"]) == ("mine", "old", "mAP50-95")
    assert first["interval"][0] < first["difference"] == pytest.approx(-20 / 101)
    assert [each["class"] for each in document["per_class"]] == ["cat", "dog"] * 2
    text = run("compare gt.json old/p.json new/p.json --percent").stdout
    assert "new is worse than old: mAP50-95 -19.80 [" in text
    assert "0 objects gained and 40 lost" in text


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("old/p.json new/p.json", 0),
        ("old/p.json new/p.json --fail-if-worse", 1),
        ("old/p.json new/p.json --fail-if-worse --json", 1),
        ("old/p.json new/p.json --fail-if-worse 0.15 --table csv", 1),
        ("old/p.json new/p.json --fail-if-worse=25%", 0),
        ("new/p.json old/p.json --fail-if-worse", 0),
        ("old/p.json old/p.json --fail-if-worse", 0),
    ],
)
def test_the_gate_sets_the_exit_status(words, status):
    outcome = run(f"compare gt.json {words}")
    assert outcome.stdout
    assert outcome.exit_code == status


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compare gt.json old/p.json", "at least two PRED"),
        ("compare gt.json old/p.json b=absent.json", "absent.json"),
        ("compare gt.json old/p.json new/p.json --fail-if-worse 5", "margin"),
        ("compare --fail-if-worse some gt.json old/p.json new/p.json", "margin"),
        ("compare gt.json old/p.json new/p.json --table csv --json", "Give one"),
        ("compare gt.json old/p.json new/p.json --only-images predicted", "differ in images"),
        ("eval gt.json old/p.json --ci --resamples 1", "--resamples"),
        ("explain absent.json old/p.json --to yolo", "no protocol 'yolo'"),
    ],
)
def test_bad_usage_is_one_message(line, cause):
    outcome = run(line)
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert cause in outcome.stderr


def test_masks_come_with_their_boxes():
    for line, key in (
        ("eval masks.json all.json --ci", "intervals"),
        ("compare masks.json all.json half.json", "differences"),
        ("explain masks.json all.json", "steps"),
    ):
        document = document_of(line)
        assert document["task"] == "segm"
        assert document["also"]["bbox"][key] == document_of(f"{line} --task bbox")[key]
        assert "Boxes" in run(line).stdout


def test_models_are_compared_on_the_shape_that_all_have(tmp_path):
    labels = json.loads((tmp_path / "masks.json").read_text())["annotations"]
    keys = "image_id", "category_id", "bbox"
    write(tmp_path / "boxes.json", [{"score": 1, **{k: each[k] for k in keys}} for each in labels])
    write(tmp_path / "none.json", [])
    assert document_of("compare masks.json all.json boxes.json")["task"] == "bbox"
    assert document_of("compare masks.json all.json none.json")["task"] == "segm"


def test_explain_goes_from_coco_to_ultralytics_unless_told():
    for words, way in (
        ("", ("coco", "ultralytics", "mAP50-95")),
        ("--protocol voc07", ("voc07", "ultralytics", "mAP50")),
        ("--from yolov5 --to ultralytics@8.4.100", ("yolov5", "ultralytics@8.4.100", "mAP50-95")),
    ):
        document = document_of(f"explain gt.json old/p.json {words}")
        start, end, metric = way
        assert (document["from"], document["to"], document["metric"]) == way
        gap = document["scores"][end][metric] - document["scores"][start][metric]
        assert sum(step["change"] for step in document["steps"]) == pytest.approx(gap, abs=1e-15)
    assert (
        "From 80.20 under coco to 79.50 under" in run("explain gt.json old/p.json --percent").stdout
    )


@pytest.mark.parametrize(
    ("images", "verdict", "gate", "status"),
    [(5, "has too few images to be tested", "Passed untested", 0), (6, "is worse", "FAILED", 1)],
)
def test_too_few_images_are_not_called_noise(tmp_path, images, verdict, gate, status):
    """A loss on each of n images has p = 2 ** (1 - n) at best: 0.0625 for 5, and 0.031 for 6."""
    truth = single_objects(images, ("cat",))
    write(tmp_path / "few.json", truth)
    write(tmp_path / "a.json", finding(truth, range(images)))
    write(tmp_path / "b.json", [])
    done = run("compare few.json a.json b.json --fail-if-worse")
    assert done.exit_code == status
    assert f"Boxes: b {verdict}" in done.stdout
    assert gate in done.stdout
    assert "within noise" not in done.stdout
    assert "no predictions (b)" in done.stdout


@pytest.mark.parametrize("command", ["diagnose", "explain", "compare"])
@pytest.mark.parametrize(("target", "met"), [(0.5, True), (0.7, False)])
def test_every_command_takes_a_target(command, target, met):
    """The new model finds 120 of 200 objects. A baseline is not held to the target."""
    baseline = "old/p.json" if command == "compare" else ""
    line = f"{command} gt.json {baseline} new/p.json --require recall>={target}"
    (verdict,) = document_of(line)["requirements"]
    assert (verdict["value"], verdict["met"]) == (0.6, met)
    done = run(line)
    assert done.exit_code == (0 if met else 1)
    assert done.stdout.splitlines()[-1].startswith("Met" if met else "NOT MET")


def test_a_path_after_the_bare_gate_is_not_its_margin():
    gate = document_of("compare --fail-if-worse gt.json old/p.json new/p.json")["gate"]
    assert gate == {"margin": 0, "passed": False, "worse": ["new"]}
    assert run("compare gt.json --fail-if-worse a=new/p.json old/p.json").exit_code == 0


def test_a_renamed_class_need_occur_in_one_model_only(tmp_path):
    car = {"image_id": 1, "category_id": "car", "bbox": [0, 0, 9, 9]}
    write(tmp_path / "labels.json", [car])
    write(tmp_path / "cars.json", [car | {"score": 1}])
    write(tmp_path / "vans.json", [car | {"score": 1, "category_id": "van"}])
    for models in ("cars.json vans.json", "vans.json cars.json"):
        document = document_of(f"compare labels.json {models} --rename van=car")
        assert [each["metrics"]["mAP50"] for each in document["models"]] == pytest.approx([1, 1])
    refusal = run("compare labels.json cars.json vans.json --rename vna=car")
    assert refusal.exit_code == 2
    assert "there is no class 'vna'" in refusal.stderr
