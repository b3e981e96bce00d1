"""Real data sets, from their own files, against published figures and the reference tools'."""

import csv
import json
import re
import tarfile
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from detscore import InputError, evaluate, read_ground_truth
from detscore.formats.coco.reading import read_coco_predictions
from detscore.tables.tasks import SHAPES
from detscore.workers import Workers

YOLO_SETS = {
    "blood-val": ("yolo-detect-blood", "data.yaml", "predictions_val.json", "image_sizes_val.json"),
    "blood-test": ("yolo-detect-blood", "labels/test", "predictions_test.json", None),
    "ppe": ("yolo-detect-ppe", "data.yaml", "predictions.json", "image_sizes.json"),
    "pose": ("yolo-pose-coco21", "labels/val2017", "predictions.json", "image_sizes.json"),
}


@pytest.fixture(scope="module")
def data(shared):
    return shared / "data"


@pytest.fixture(scope="module")
def voc2007(data, tmp_path_factory):
    root = tmp_path_factory.mktemp("voc2007")
    with tarfile.open(data / "voc2007-test/Annotations.tar.gz") as archive:
        archive.extractall(root, filter="data")
    return read_ground_truth(root, split=data / "voc2007-test/test.txt")


def expected_of(folder, predictions):
    results = json.loads((folder / "expected.json").read_text())["results"]
    return next(result for result in results if result["pred"] == predictions)


def yolo_result(data, name, **options):
    folder, labels, predictions, sizes = YOLO_SETS[name]
    root = data / folder
    return evaluate(
        root / labels, root / predictions, image_sizes=sizes and root / sizes, **options
    )


def test_voc2007_gives_the_published_figures(data, voc2007):
    published = json.loads((data / "voc2007-test/expected.json").read_text())
    result = evaluate(voc2007, data / "voc2007-test/pred_yolov2_a", protocol="voc07")
    assert (len(voc2007), voc2007.difficult.sum()) == (14_976, 2_944)
    assert result.map50 == pytest.approx(published["mAP"], abs=1e-6)
    by_class = {name: each.ap50 for name, each in result.per_class.items()}
    assert by_class == pytest.approx(published["AP"], abs=1e-5)


@pytest.mark.parametrize(
    ("model", "options", "expected", "tolerance"),
    [
        ("yolov2_a", {"protocol": "voc"}, 0.743876, 1e-6),
        ("yolov2_b", {"protocol": "voc07"}, 0.721381, 1e-6),
        ("yolov2_b", {"protocol": "voc"}, 0.745179, 1e-6),
        ("yolov3", {"protocol": "voc07"}, 0.677483, 1e-6),
        ("yolov3", {"protocol": "voc"}, 0.696757, 1e-6),
        ("yolov2_a", {}, 0.740, 5e-4),
        ("yolov2_a", {"difficult": "count"}, 0.654, 5e-4),
    ],
)
def test_voc2007_under_other_rules(data, voc2007, model, options, expected, tolerance):
    result = evaluate(voc2007, data / f"voc2007-test/pred_{model}", **options)
    assert result.map50 == pytest.approx(expected, abs=tolerance)


def test_indoor85(data):
    folders = data / "indoor85/ground-truth", data / "indoor85/detection-results"
    assert evaluate(*folders, protocol="voc").map50 == pytest.approx(0.310477, abs=1e-6)


@pytest.mark.parametrize("model", ["pred_example", "pred_dlpnet"])
def test_dota_within_the_effect_of_tied_scores(data, model):
    """The devkit ranks ties in no defined order, so its figure lies among those of the orders."""
    root = data / "dota-val4"
    result = evaluate(root, root / model, protocol="dota")
    found, rng = result.predictions, np.random.default_rng(0)
    orders = [
        evaluate(result.truth, replace(found, score=found.score + nudge), protocol="dota").map50
        for nudge in rng.random((30, len(found))) * 1e-12
    ]
    assert (result.task, len(result.truth), result.truth.difficult.sum()) == ("obb", 429, 97)
    for figure in (result.map50, expected_of(root, model)["mAP"]):
        assert min(orders) - 1e-6 <= figure <= max(orders) + 1e-6
    assert max(orders) - min(orders) < 0.005


@pytest.mark.parametrize("name", YOLO_SETS)
def test_yolo_sets_under_cocos_rule(data, name):
    stats = expected_of(data / YOLO_SETS[name][0], YOLO_SETS[name][2])["stats"]
    metrics = yolo_result(data, name, task="bbox").metrics
    assert_allclose(np.nan_to_num(list(metrics.values()), nan=-1), stats, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ppe", [0.86275, 0.84879, 0.87746, 0.60936]),
        ("blood-val", [0.95020, 0.95939, 0.97958, 0.84406]),
    ],
)
def test_yolo_sets_give_what_ultralytics_gives(data, name, expected):
    result = yolo_result(data, name, protocol="ultralytics")
    point = result.to_json()["operating_point"]
    figures = [point["precision"], point["recall"], result.map50, result.map50_95]
    assert figures == pytest.approx(expected, abs=2e-4)


def test_yolo_poses(data):
    result = yolo_result(data, "pose")
    assert (result.task, result.map50_95) == ("keypoints", pytest.approx(0.523, abs=5e-4))


def test_the_wrong_split_is_diagnosed_and_missing_scores_are_refused(data):
    root = data / "yolo-detect-blood"
    sizes = root / "image_sizes_val.json"
    result = evaluate(root / "data.yaml", root / "predictions_test.json", image_sizes=sizes)
    assert any("wrong split" in note for note in result.warnings)
    with pytest.raises(InputError, match="save_conf=True"):
        evaluate(root / "data.yaml", root / "predict_labels_test", split="test")


@pytest.mark.parametrize("found", ["abs_xywh", "abs_xyx2y2", "rel_xywh", "coco_format"])
@pytest.mark.parametrize(
    "labels",
    ["coco_format_v1", "coco_format_v2", "cvat", "imagenet", "openimages", "pascalvoc", "yolo"],
)
def test_voc100_in_every_format(data, labels, found):
    root = data / "voc100-many-formats"
    result = evaluate(
        next((root / "gts").glob(f"{labels}*")),
        root / "dets" / found,
        difficult="count",
        images=root / "images",
        pred_names=None if found == "coco_format" else root / "voc.names",
    )
    assert result.map50_95 == pytest.approx(0.34696, abs=1e-4)


@pytest.mark.parametrize(
    ("path", "images", "shape"),
    [
        ("four-images-many-tools/cvat1.1", 4, "<(box|polygon|ellipse) "),
        ("four-images-many-tools/labelme", 4, '"shape_type": "(rectangle|polygon|circle)"'),
        ("four-images-many-tools/labelImg", 4, "<object>"),
        ("four-images-many-tools/voc1.1", 4, "<object>"),
        ("voc100-many-formats/gts/labelme_format", 26, '"label"'),
        ("unpaired/labelstudio_data_obb.json", 3, '"rotation"'),
        ("unpaired/labelstudio_data_polygons.json", 1, '"points"'),
    ],
)
def test_exports_hold_as_many_objects_as_their_text(data, path, images, shape):
    files = [file for file in (data / path, *(data / path).rglob("*")) if file.is_file()]
    truth = read_ground_truth(data / path)
    assert len(truth) == sum(len(re.findall(shape, file.read_text())) for file in files)
    assert len(truth.images) == images


def test_label_studio_counts_one_annotation_of_each_task(data):
    path = data / "unpaired/labelstudio_data.json"
    firsts = [task["annotations"][0]["result"] for task in json.loads(path.read_text())]
    assert len(read_ground_truth(path)) == sum(map(len, firsts))


@pytest.mark.parametrize("split", ["train", "val"])
@pytest.mark.parametrize(
    ("name", "kind"),
    [("coco8", ""), ("coco8-seg", " segment"), ("coco8-pose", " pose"), ("dota8", " obb")],
)
def test_yolo_minis(data, name, kind, split):
    root = data / "yolo-minis" / name
    truth = read_ground_truth(root, split=split)
    lines = [
        line
        for file in (root / "labels" / split).iterdir()
        for line in file.read_text().splitlines()
    ]
    assert (len(truth), len(truth.images), truth.normalised) == (len(lines), 4, False)
    assert truth.source.format == f"YOLO{kind}, split {split}"


def test_open_images_csv(data):
    path = data / "unpaired/openimages_annotations.csv"
    rows = list(csv.reader(path.read_text().splitlines()))[1:]
    truth = read_ground_truth(path)
    assert (len(truth), len(truth.images)) == (36_191, len({row[0] for row in rows if row}))


def test_ultralytics_rbox_and_poly_agree(data):
    path = data / "unpaired/ultralytics_obb_predictions.json"
    by_poly = read_coco_predictions(path, SHAPES, Workers())
    records = json.loads(path.read_text())
    records = [{key: value for key, value in each.items() if key != "poly"} for each in records]
    assert len(by_poly) == 537
    by_rbox = read_coco_predictions(records, SHAPES, Workers())
    assert_allclose(by_rbox.boxes_xywh, by_poly.boxes_xywh, atol=0.5)  # Angles have three decimals.


def test_ultralytics_masks(data):
    found = read_coco_predictions(
        data / "unpaired/ultralytics_segment_predictions.json", SHAPES, Workers()
    )
    assert found.masks.has_runs.sum() == 195
    assert "FLIR1308.jpg" in found.images.file_names


def test_the_wrong_split_as_text_is_not_taken_for_another_layout(data, tmp_path):
    root = data / "yolo-detect-blood"
    for file in (root / "predict_labels_test").iterdir():
        (tmp_path / file.name).write_text(file.read_text().replace("\n", " 0.5\n"))
    assert evaluate(root, tmp_path, split="test").map50 > 0.8
    assert any("wrong split" in note for note in evaluate(root, tmp_path).warnings)
