"""What the file holds and leaves out, and when it is refused."""

import json
import re
import sys
from base64 import b64decode

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import detscore
from detscore.analysis.diagnosis.score_steps import ScoreSteps
from detscore.cli.main import commands
from detscore.present.report import gallery
from detscore.present.report.privacy import folder_remover, private_names
from support.scenes import box, random_scene, truth_of, write

LABEL = box(1, 1, [10, 10, 20, 20])


def run(*words):
    return CliRunner().invoke(commands, list(map(str, words)), catch_exceptions=False)


def cards_of(path):
    text = path.read_text(encoding="utf-8")
    return json.loads(re.search('application/json">(.*?)</script>', text)[1])["cards"]


@pytest.fixture
def files(tmp_path):
    truth = write(tmp_path / "truth.json", truth_of([LABEL]))
    return truth, write(tmp_path / "found.json", [LABEL | {"score": 0.9}])


def test_no_folder_of_the_author_is_named(tmp_path):
    home = tmp_path / "Ann Secret" / "secret-client"
    for name in ("labels/val", "images/val", "secret-a/one/out", "secret-b/two/out", "secret-run"):
        (home / name).mkdir(parents=True)
    (home / "labels/val/a.txt").write_text("0 0.5 0.5 0.2 0.2\n" * 2)
    Image.new("RGB", (60, 40)).save(home / "images/val/a.jpg", comment="secret")
    models = home / "secret-a/one/out", home / "secret-b/two/out"
    for model in models:
        (model / "a.txt").write_text("0 0.5 0.5 0.2 0.2 0.9\n0 0.1 0.1 0 0 0.3\n")
    detscore.History(home / "secret-run/history.jsonl").record(0, {"mAP50-95": 0.5})
    path, log = tmp_path / "report.html", home / "secret-run/history.jsonl"
    shell = run("report", home / "labels/val", *models, "--history", log, "-o", path)
    text = path.read_text(encoding="utf-8")
    (card,) = cards_of(path).values()
    assert "secret-client" in shell.stderr
    assert "First: a.txt:2." in text
    assert "Record a.txt:2" in text
    assert not re.search(f"(?i)secret|{tmp_path.name}|://", re.sub('base64,[^"]+', "", text))
    assert b"secret" not in b64decode(card["picture"].partition(",")[2])


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("First: /home/ann b/set/labels.json[3].", "First: labels.json[3]."),
        ("First: runs/ann/val/a.txt:4.", "First: a.txt:4."),
        ("In /mnt/other/x.yaml and ~/y/z.txt and ../up/w.txt", "In x.yaml and z.txt and w.txt"),
        (r"See C:\Users\ann\a.xml or \\server\share\b.xml", "See a.xml or b.xml"),
        (r"No 'D:\\My Data\\a.jpg' or '/My Data/b.jpg'", "No 'a.jpg' or 'b.jpg'"),
        ("The image night shift/ann/1.jpg", "The image 1.jpg"),
        ("'/m/01g317' is taken for '</script>' 1/2 of the time", None),
    ],
)
def test_messages_lose_their_folders_and_nothing_else(message, expected):
    labels = truth_of([LABEL], classes=["/m/01g317"])
    labels["images"][0]["file_name"] = "night shift/ann/1.jpg"
    known = ["/home/ann b/set/labels.json", "runs/ann/val", None]
    remove = folder_remover([detscore.read_ground_truth(labels)], known)
    assert remove(message) == (expected or message)


def test_models_keep_names_of_their_own():
    assert private_names(["a/x", "b/x", "b/y"]) == ["x (1)", "x (2)", "y (3)"]


@pytest.mark.parametrize("protocol", ["coco", "voc", "ultralytics"])
@pytest.mark.parametrize("scale", [1, 500])
def test_each_step_of_the_slider_equals_scoring_at_its_score(protocol, scale):
    truth, found = random_scene(3)
    found = [each | {"score": each["score"] * scale} for each in found]
    result = detscore.evaluate(truth, found, protocol=protocol)
    steps = ScoreSteps(detscore.diagnose(result).ledger, 10)
    assert steps.scores[steps.start] == result.operating_point.conf
    assert len(steps.scores) > 5

    def figures(counts):
        return [getattr(counts, name) for name in ("tp", "fp", "fn", "precision", "recall", "f1")]

    for step, score in enumerate(steps.scores.tolist()):
        there = detscore.evaluate(truth, found, protocol=protocol, conf=score)
        ours = [steps.overall()[step], *(steps.of_class(at)[step] for at in range(3))]
        theirs = [there.operating_point, *there.per_class.values()][:4]
        np.testing.assert_allclose(list(map(figures, ours)), list(map(figures, theirs)))


def test_pictures_stop_at_the_budget_and_can_be_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_BYTES", 100_000)
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (200, 300, 3), np.uint8))
    for key in range(1, 11):
        noise.save(tmp_path / f"img_{key}.jpg")
    (tmp_path / "img_1.jpg").write_text("no picture")
    result = detscore.evaluate(
        truth_of([LABEL | {"image_id": n} for n in range(1, 11)], range(1, 11)), []
    )
    path = detscore.report(result, tmp_path / "report.html", images=tmp_path)
    sizes = [len(card["picture"] or "") for card in cards_of(path).values()]
    assert sum(sizes[:-1]) < 100_000 < sum(sizes)
    assert f"a sample of {len(sizes)} of the 10 images" in path.read_text(encoding="utf-8")
    assert "absent or unreadable for 1 of them" in path.read_text(encoding="utf-8")
    detscore.report(result, path, images=tmp_path, no_images=True)
    assert [card["picture"] for card in cards_of(path).values()] == [None] * 10


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-o", "truth.json"], "must end in .html"),
        (["--model", "third"], "'third' is not one of 'found'"),
        (["--require", "mAP51>0.5"], "there is no figure 'mAP51'"),
        (["--images", "nowhere"], "--images must be a folder"),
        (["--history", "nowhere.csv"], "nowhere.csv"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_the_old_report(files, monkeypatch, words, cause):
    monkeypatch.chdir(folder := files[0].parent)
    (folder / "report.html").write_text("old")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    shell = run("report", *files, *words)
    assert shell.exit_code == 2
    assert cause in shell.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_json_is_that_of_eval_and_the_boxes_stand_beside_the_masks(tmp_path):
    sides = zip("gp", random_scene(0, "segm"), strict=True)
    files, path = [write(tmp_path / name, side) for name, side in sides], tmp_path / "report.html"
    ours = json.loads(run("report", *files, "--json", "-o", path).stdout)
    theirs = json.loads(run("eval", *files, "--json").stdout)
    boxes = theirs.pop("also")["bbox"]["metrics"]["mAP50"]
    assert ours.pop("report") == str(path)
    assert set(ours.pop("warnings")) >= set(theirs.pop("warnings"))
    assert ours == theirs
    assert f"<dt>Boxes mAP50</dt><dd>{boxes:.3f}</dd>" in path.read_text(encoding="utf-8")


def test_an_input_is_never_replaced(files):
    found = files[1].rename(files[1].with_suffix(".html"))
    assert "is one of the inputs" in run("report", files[0], found, "-o", found).stderr


def test_results_by_name_and_the_model_that_the_page_is_about(files, tmp_path):
    results = {"full": detscore.evaluate(*files), "empty": detscore.evaluate(files[0], [])}
    path = detscore.report(
        results, tmp_path / "r.html", model="full", require="mAP50>=1", percent=True
    )
    text = path.read_text(encoding="utf-8")
    assert "<h1>Evaluation of full</h1>" in text
    assert "<strong>100.0</strong>" in text
    assert 'class="verdict met"' in text
    with pytest.raises(detscore.InputError, match="not str"):
        detscore.report("truth.json", path)


def test_without_the_extra_one_line_installs_it(files, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    line = "pip install jinja2"
    refused, demo = run("report", *files), run("demo", tmp_path / "demo")
    assert (refused.exit_code, demo.exit_code) == (2, 0)
    assert refused.stderr.strip().endswith(line)
    assert demo.stdout.strip().endswith(line)


def test_the_demo_ends_with_its_report(tmp_path):
    shown = run("demo", tmp_path).stdout
    assert shown.strip().endswith(str(tmp_path / "report.html"))
    assert "better.json is better than worse.json" in shown
    assert "Small objects are missed" in shown
    assert all(card["picture"] for card in cards_of(tmp_path / "report.html").values())
