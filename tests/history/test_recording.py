"""`History` in a training loop, and the file that it keeps."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from detscore import History, InputError, evaluate
from support.reference import pycocotools_eval
from support.scenes import random_scene

STORED = Path(__file__).parent / "stored/version_1.jsonl"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run/history.jsonl"


def recorded(path, values, first=1, **options):
    history = History(path)
    for epoch, value in enumerate(values, first):
        history.record(epoch, {"mAP50-95": value}, **options)
    return history


def curve(history):
    return {point["step"]: point["mAP50-95"] for point in history.runs[0].points}


def test_a_log_of_version_1_opens_and_goes_on(tmp_path):
    history = History(shutil.copy(STORED, tmp_path), task="bbox")
    boxes, masks = history.to_json()["runs"]
    figures = {"mAP50-95": 0.5, "mAP50": 0.75, "mAP75": 0.375, "mAP50-95_small": None}
    assert boxes["best"] == {"step": 2, **figures}
    assert boxes["gap"] == [{"step": 2, "gap": 0.25}]
    assert boxes["losses"]["val"] == [{"step": 1, "loss": 3}]
    assert [each["code"] for each in boxes["findings"]] == ["overfitting"]
    assert (masks["task"], masks["best"]["mAP50-95"]) == ("segm", 0.125)
    history.record(3, {"mAP50-95": 0.6})
    assert curve(History(history.path)) == {1: 0.25, 2: 0.5, 3: 0.6}


def test_a_result_is_stored_exactly_as_strict_json(path):
    scene = random_scene(0)
    result = evaluate(*scene)
    History(path).record(np.int64(7), result, train_loss=np.float32(0.5), val_loss=np.nan)
    line = json.loads(path.read_text(), parse_constant=pytest.fail)
    assert (line["detscore_history"], line["signature"]) == (1, result.signature)
    best = History(path).best
    found = [best[name] for name in ("step", "mAP50-95", "mAP50", "mAP75")]
    assert found == pytest.approx([7, *pycocotools_eval(*scene, "bbox").stats[:3]], abs=1e-12)


def test_is_best_and_should_stop_follow_the_validation_split_across_restarts(path):
    assert (History(path).is_best, History(path).should_stop(1), path.exists()) == (False,) * 3
    answers = []
    for epoch, value in enumerate([0, 0, 0.3, np.nan, 0.4, 0.4, 0.1]):
        history = History(path)
        history.record(epoch, {"mAP50-95": epoch / 10}, split="train")
        history.record(epoch, {"mAP50-95": value})
        answers.append((history.is_best, history.should_stop(patience=2)))
    assert [epoch for epoch, (best, _) in enumerate(answers) if best] == [2, 4]
    assert [epoch for epoch, (_, stop) in enumerate(answers) if stop] == [6]


def test_training_figures_alone_choose_no_checkpoint(path):
    assert not recorded(path, [0.5], split="train").is_best


def test_by_and_task_choose_what_is_watched(path):
    for epoch, (boxes, masks) in enumerate([(0.5, 0.1), (0.4, 0.2)]):
        History(path).record(epoch, {"mAP50-95": boxes, "mAP50": masks})
        History(path).record(epoch, {"mAP50-95": masks, "mAP50": boxes}, task="segm")
    options = [{}, {"task": "bbox"}, {"task": "bbox", "by": "mAP50"}]
    assert [History(path, **each).is_best for each in options] == [True, False, True]


@pytest.mark.parametrize("padding", [b"", b"\0\0"], ids=["cut", "zeros"])
def test_a_kill_at_any_byte_loses_only_the_unfinished_line(path, padding):
    recorded(path, [0.1, 0.2])
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length] + padding)
        kept = whole[: length + 1].count(b"\n")
        history = recorded(path, [0.3], first=3)
        expected = dict([(1, 0.1), (2, 0.2)][:kept]) | {3: 0.3}
        assert curve(history) == curve(History(path)) == expected
        assert History(path).warnings == []


def test_resuming_from_an_earlier_checkpoint_replaces_later_epochs_and_keeps_their_lines(path):
    recorded(path, [0.1, 0.2, 0.9])
    history = recorded(path, [0.3], first=2)
    assert (curve(history), history.is_best) == ({1: 0.1, 2: 0.3}, True)
    assert len(path.read_text().splitlines()) == 4


def test_every_rank_may_record_the_same_figures(path):
    for epoch in (1, 1, 2, 2):
        History(path).record(epoch, {"mAP50-95": epoch / 10, "mAP75": np.nan}, train_loss=1)
    assert (curve(History(path)), History(path).warnings) == ({1: 0.1, 2: 0.2}, [])


def test_another_tools_log_is_never_written_to(tmp_path):
    path, text = tmp_path / "metrics.json", '{"iteration": 5, "bbox/AP": 40}'
    path.write_text(text)
    with pytest.raises(InputError, match="not a log that `History` wrote"):
        recorded(path, [0.5])
    assert path.read_text() == text


def test_a_later_version_is_refused(tmp_path):
    path = tmp_path / "history.jsonl"
    path.write_text(STORED.read_text().replace('history": 1', 'history": 2'))
    with pytest.raises(InputError, match=r"jsonl:1 is of version 2 .* Upgrade"):
        History(path)


@pytest.mark.parametrize(
    ("epoch", "result", "message"),
    [
        (1.5, {"mAP50": 0.5}, "epoch must be a whole number"),
        (1, {"mAP50": 50}, "mAP50 must lie from 0 to 1"),
        (1, {"step": 0.5}, "cannot be named 'step'"),
        (1, 0.5, "metrics must be like"),
    ],
)
def test_a_bad_record_is_refused_before_anything_is_written(path, epoch, result, message):
    with pytest.raises(InputError, match=message):
        History(path).record(epoch, result)
    assert not path.exists()


def test_an_epoch_that_was_not_validated_does_not_replace_the_best_checkpoint(path):
    history = recorded(path, [0.5])
    history.record(1, {"mAP50-95": 0.6}, split="train")
    assert history.is_best
    history.record(2, {"mAP50-95": 0.7}, split="train")
    assert not history.is_best
