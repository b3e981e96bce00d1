"""A real Ultralytics run of a few seconds, from no weights."""

import csv
import json
import socket

import numpy as np
import pytest
from PIL import Image

from detscore import History
from detscore.demo import write_demo
from detscore.integrations.ultralytics_callback import HistoryCallback


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Close-ups of the demo's cars, about as large as an untrained model's smallest boxes."""
    folder = tmp_path_factory.mktemp("cars")
    demo = write_demo(folder / "demo")
    cars = [
        at for at in json.loads(demo.labels.read_text())["annotations"] if at["category_id"] == 2
    ]
    for name in ("images", "labels"):
        (folder / name).mkdir()
    for place, car in enumerate(cars[:8]):
        corner, size = np.reshape(car["bbox"], (2, 2))
        start, span = corner - size * place / 40, size * (1 + place / 20)
        with Image.open(demo.images / f"{car['image_id']:03}.jpg") as picture:
            picture.crop((*start, *start + span)).resize((128, 128)).save(
                folder / f"images/{place}.png"
            )
        outline = (np.reshape(car["segmentation"], (-1, 2)) - start) / span
        numbers = " ".join(map(str, outline.clip(0, 1).ravel()))
        (folder / f"labels/{place}.txt").write_text(f"0 {numbers}\n")
    (folder / "data.yaml").write_text(json.dumps({"train": "images", "val": "images", "nc": 1}))
    return folder / "data.yaml"


@pytest.mark.parametrize(
    ("kind", "validates", "letters", "epochs"),
    [("-seg", True, {"bbox": "B", "segm": "M"}, [1, 2]), ("", False, {"bbox": "B"}, [2])],
)
def test_every_validated_epoch_is_recorded_with_map75(
    data, tmp_path, monkeypatch, kind, validates, letters, epochs
):
    def refuse(*_):
        raise OSError("This test is offline.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    from ultralytics import YOLO

    monkeypatch.setattr("ultralytics.data.utils.check_font", lambda *_: None)
    model, box_aps = YOLO(f"yolov8n{kind}.yaml"), []
    callback = HistoryCallback(model)
    model.add_callback("on_val_end", lambda validator: box_aps.append(validator.metrics.box.all_ap))
    quick = {
        "imgsz": 128,
        "conf": 1e-6,
        "batch": 8,
        "workers": 0,
        "device": "cpu",
        "amp": False,
        "plots": False,
    }
    model.train(data=data, epochs=2, val=validates, project=tmp_path, name="run", **quick)

    rows = list(csv.DictReader((tmp_path / "run/results.csv").read_text().splitlines()))
    runs = History(tmp_path / "run/history.jsonl").runs
    assert runs == callback.history.runs
    assert [run.task for run in runs] == list(letters)
    for run, letter in zip(runs, letters.values(), strict=True):
        assert [point["step"] for point in run.points] == epochs
        for point in run.points:
            for name in ("mAP50", "mAP50-95"):
                logged = float(rows[point["step"] - 1][f"metrics/{name}({letter})"])
                assert point[name] == pytest.approx(logged, abs=1e-5)
    map75 = [point["mAP75"] for point in runs[0].points]
    assert map75 == [ap[:, 5].mean() for ap in box_aps[: len(epochs)]]
    assert 0 < map75[-1] < runs[0].points[-1]["mAP50"]
    own_losses = History(tmp_path / "run/results.csv").runs[0].losses
    for split in ("train", "val"):
        assert runs[0].losses[split][-1] == pytest.approx(own_losses[split][-1], rel=1e-4)
