"""A cluster of separate processes gives what one machine gives, bit for bit."""

import os
import signal
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from distributed import WorkerPlugin
from numpy.testing import assert_array_equal

from detscore import evaluate
from detscore.distributed import partitioning, shards, stages
from support.scenes import box, random_scene, truth_of
from support.shards import write_shards


def assert_same(result, expected):
    figures, expected_figures = result.to_json(), expected.to_json()
    for document in (figures, expected_figures):
        del document["inputs"]["pred_format"]
    assert figures == expected_figures
    assert_array_equal(result.curves.precision, expected.curves.precision)
    assert_array_equal(result.curves.recall, expected.curves.recall)


def check(client, truth, found, tmp_path, **options):
    folder = write_shards(tmp_path / "shards", found)
    result = evaluate(truth, folder, client=client, **options)
    assert_same(result, evaluate(truth, folder, **options))
    return result


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("bbox", {}),
        ("segm", {}),
        ("keypoints", {}),
        ("bbox", {"protocol": "voc", "conf": 0.5}),
        ("bbox", {"protocol": "yolov5", "class_agnostic": True, "min_score": 0.2}),
        ("segm", {"protocol": "ultralytics"}),
        ("segm", {"task": "boundary", "iou": "0.1:0.9:0.02", "max_dets": 2}),
        ("bbox", {"classes": [1, 3], "only_images": "predicted", "rename": {"class 1": "class 0"}}),
    ],
    ids=str,
)
def test_scenes_with_scores_tied_across_shards(client, tmp_path, task, options):
    truth, found = random_scene(1, task, images=40)
    result = check(client, truth, found, tmp_path, **options)
    assert result.metrics == pytest.approx(
        evaluate(truth, found, **options).metrics, abs=0, rel=0, nan_ok=True
    )


def test_federated_labels_and_scores_without_ties(client, tmp_path):
    truth, found = random_scene(2, images=40, ties=False)
    for image in truth["images"]:
        image["neg_category_ids"] = [1 + image["id"] % 3]
        image["not_exhaustive_category_ids"] = [1 + image["id"] % 4]
    for category, frequency in zip(truth["categories"], "rcff", strict=True):
        category["frequency"] = frequency
    assert check(client, truth, found, tmp_path, max_dets=9).protocol.name == "lvis"


def test_groups_of_images(client, tmp_path):
    truth, found = random_scene(3, "keypoints", images=40)
    for image in truth["images"]:
        image["crowdIndex"] = image["id"] % 10 / 10
    result = check(client, truth, found, tmp_path, protocol="crowdpose", sigmas=[0.07] * 17)
    assert 0 < result.metrics["mAP50-95_easy"] != result.metrics["mAP50-95_hard"]


def test_oriented_boxes(client, tmp_path):
    truth, found = random_scene(9, images=30)
    for each in (*truth["annotations"], *found):
        each["rbox"] = [*each.pop("bbox"), each["image_id"] / 50]
    labelled = {each["image_id"] for each in truth["annotations"]}
    found = [each for each in found if each["image_id"] in labelled]
    labels = pa.Table.from_pylist(truth["annotations"])
    result = check(client, labels, found, tmp_path, protocol="dota")
    assert (result.task, result.map50 > 0.1) == ("obb", True)


def test_yolo_labels_and_classes_that_count_from_1(client, tmp_path):
    truth, found = random_scene(10, images=30, crowds=False)
    (labels := tmp_path / "labels").mkdir()
    for image in truth["images"]:
        rows = [
            f"{each['category_id'] - 1} {(x + w / 2) / 240} {(y + h / 2) / 180} {w / 240} {h / 180}"
            for each in truth["annotations"]
            for x, y, w, h in [each["bbox"]]
            if each["image_id"] == image["id"]
        ]
        (labels / f"{image['id']}.txt").write_text("\n".join(rows))
    sizes = {str(image["id"]): [240, 180] for image in truth["images"]}
    folder = write_shards(tmp_path / "shards", found)
    options = {"image_sizes": sizes, "names": ["a", "b", "c", "d"]}
    result = evaluate(labels, folder, client=client, **options)
    assert result.metrics["mAP50"] == evaluate(labels, folder, **options).map50 > 0.1
    assert any("counting from 1" in warning for warning in result.warnings)


def test_one_class_with_all_scores_equal_is_still_shared_out(client, tmp_path, monkeypatch):
    def spying(*arguments, ranked_slices=stages.ranked_slices):
        slices, censuses = ranked_slices(*arguments)
        shares.append([census.by_class.sum() for census in censuses])
        shares.append([len(each.result().score) for each in slices])
        return slices, censuses

    shares = []
    monkeypatch.setattr(stages, "ranked_slices", spying)
    monkeypatch.setattr(partitioning, "PARTITION_BYTES", 6000)
    truth, found = random_scene(4, images=150, classes=1)
    check(client, truth, [{**each, "score": 1.0} for each in found], tmp_path)
    assert [max(sizes) < len(found) / 3 for sizes in shares] == [True, True]


def test_warnings_count_all_shards(client, tmp_path):
    truth, found = random_scene(5, images=40)
    for at, each in enumerate(found):
        each["category_id"] = f"class {each['category_id'] - 1}" if at % 7 else "ghost"
        each["image_id"] = f"img_{each['image_id']}.jpg"
        each["score"] = 0.3 + each["score"] / 2
        x, y, width, height = each["bbox"]
        each["bbox"] = [x + width / 2, y + height / 2, width * (at % 9 > 0), height]
    warnings = "\n".join(check(client, truth, found, tmp_path).warnings)
    assert f"{len(found[::7])} predictions of a class that the labels lack" in warnings
    assert f"{len(found[::9])} predicted boxes with no width" in warnings
    assert "cut already" in warnings
    assert "(cxcywh)" in warnings


def test_normalised_boxes_in_row_groups(client, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "PIECE_BYTES", 1)
    truth, found = random_scene(6, images=20)
    table = pa.Table.from_pylist(found)
    shares = np.array(table["bbox"].to_pylist()) / [240, 180, 240, 180]
    for name, column in zip(("xmin", "ymin", "w", "h"), shares.T, strict=True):
        table = table.append_column(name, [column])
    folder = write_shards(tmp_path / "shards", table.drop_columns("bbox"), 2, row_group_size=20)
    result = evaluate(truth, folder, client=client)
    assert_same(result, evaluate(truth, folder))
    assert result.map50 > 0.1


def test_a_single_file_in_row_groups(client, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "PIECE_BYTES", 2000)
    truth, found = random_scene(11, images=30)
    (file,) = write_shards(tmp_path / "shards", found, 1, row_group_size=20).iterdir()
    assert len(shards.find_shards(file, {}).pieces) > 2
    assert_same(evaluate(truth, file, client=client), evaluate(truth, found))


def test_dask_frames_on_both_sides(client):
    def frame(records):
        rows = pd.DataFrame(records)
        rows[["x", "y", "w", "h"]] = rows.pop("bbox").tolist()
        return rows

    truth, found = random_scene(7, images=40)
    truth, found = frame(truth["annotations"]), frame(found)
    found = found[found["image_id"].isin(truth["image_id"])].rename(columns={"score": "p"})
    lazy = [dd.from_pandas(each, npartitions=5) for each in (truth, found)]
    result = evaluate(*lazy, client=client, columns={"score": "p"})
    assert_same(result, evaluate(truth, found, columns={"score": "p"}))


@pytest.mark.parametrize("rows", [0, 1])
def test_hardly_any_predictions(client, tmp_path, rows):
    found = pa.Table.from_pylist([box(1, 1, [50, 50, 9, 9], score=0.5)]).slice(0, rows)
    assert check(client, truth_of([box(1, 1, [0, 0, 9, 9])]), found, tmp_path).map50 == 0


@pytest.mark.parametrize(("task", "stage"), [("bbox", "match"), ("segm", "rank")])
def test_a_worker_that_is_killed_in_mid_run(client, tmp_path, task, stage):
    class KillsOneWorker(WorkerPlugin):
        def transition(self, key, start, finish, **details):
            if finish == "memory" and stage in str(key) and not any(tmp_path.glob("killed")):
                Path(tmp_path, "killed").touch(exist_ok=False)
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    client.wait_for_workers(2)
    before = set(client.nthreads())
    client.register_plugin(KillsOneWorker(), "killer")
    check(client, *random_scene(8, task, images=40), tmp_path)
    client.unregister_worker_plugin("killer")
    assert len(before - set(client.nthreads())) == 1
