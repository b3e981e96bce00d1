"""Finding a YOLO data set's files, and reading its kinds of row."""

import io
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from detscore import InputError, evaluate, read_ground_truth
from detscore.formats.disk.pictures import picture_paths
from support import label_files as files
from support.label_files import FOUND, LABELS, NAMES, PICTURE_SIZES, write

BOX = "0 0.5 0.5 0.5 0.25\n"
HEXAGON = "0 0.2 0.1 0.6 0.1 0.8 0.5 0.6 0.9 0.2 0.9 0.1 0.5"
DIAMOND = "0 0.5 0.1 0.9 0.5 0.5 0.9 0.1 0.5"


@pytest.mark.parametrize(
    ("keys", "pictures"),
    [
        ("path: ds\nval: images/val", "ds/images/val/"),
        ("path: /gone/ds\nval: images/val", "images/val/"),
        ("val: ../valid/images", "valid/images/"),
        ("val: C:\\Users\\me\\ds\\images\\val", "images/val/"),
        ("valid: [valid]", "valid/images/"),
        ("val: list.txt", "images/val/"),
    ],
)
def test_paths_of_a_data_yaml(tmp_path, keys, pictures):
    given = files.yolo(pictures.replace("images", "labels"), pictures)
    given["data.yaml"] = f"{keys}\ntrain: none\nnames: {dict(enumerate(NAMES))}\n"
    given["list.txt"] = "".join(f"./{pictures}{name}\n" for name in PICTURE_SIZES)
    truth = read_ground_truth(write(tmp_path / "set", given) / "data.yaml")
    assert sorted(truth.boxes_xywh.tolist()) == sorted(box.numbers("xywh") for box in LABELS)
    assert list(truth.classes.names) == NAMES
    assert truth.source.format.startswith("YOLO, split val")
    assert sorted(Path(path).name for path in picture_paths(truth)) == sorted(PICTURE_SIZES)


def test_folders_of_one_split_may_repeat_names(tmp_path):
    given = {"data.yaml": "val: [a/images, b/images, c/images]\nnc: 1", "c/labels/y.txt": ""}
    given |= {"a/labels/x.txt": BOX, "b/labels/x.txt": BOX, "c/images/y.png": (8, 8)}
    given |= {"a/images/x.png": (8, 8), "b/images/x.png": (16, 16), "c/images/x.png": (8, 8)}
    truth = read_ground_truth(write(tmp_path, given))
    assert truth.boxes_xywh.tolist() == [[2, 3, 4, 2], [4, 6, 8, 4]]
    assert len(truth.images) == 4


def test_nothing_in_a_data_yaml_is_run_or_reinterpreted(tmp_path):
    run = f"!!python/object/apply:os.mkdir ['{tmp_path.as_posix()}/ran']"
    given = {"data.yaml": f"val: images\nnames: [no, 010]\ndownload: {run}", "labels/a.txt": BOX}
    assert list(read_ground_truth(write(tmp_path, given)).classes.names) == ["no", "010"]
    assert not (tmp_path / "ran").exists()


def test_sizes_are_never_taken_from_another_split(tmp_path):
    given = {"labels/val/a.txt": BOX, "labels/test/a.txt": BOX, "images/test/a.png": (8, 8)}
    root = write(tmp_path, given)
    assert read_ground_truth(root).normalised
    assert read_ground_truth(root, images=root / "images").normalised
    assert not read_ground_truth(root, split="test").normalised
    with pytest.raises(InputError, match=r"no split 'train'.*'test', 'val'"):
        read_ground_truth(root, split="train")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(("turn", "size"), [(None, [40, 16]), (3, [40, 16]), (6, [16, 40])])
def test_sizes_honour_exif_rotation(tmp_path, format, turn, size):
    exif, picture = Image.Exif(), io.BytesIO()
    exif[0x0112] = turn
    Image.new("RGB", (40, 16)).save(picture, format, **({"exif": exif} if turn else {}))
    root = write(tmp_path, {"a.txt": BOX, f"a.{format}": picture.getvalue()})
    assert read_ground_truth(root).images.sizes.tolist() == [size]


def test_a_faulty_listed_size_is_named(tmp_path):
    root = write(tmp_path, {"labels/a.txt": BOX, "sizes.csv": "a,40,16\nb,n/a,2\n"})
    with pytest.raises(InputError, match="'b' needs a width and a height"):
        read_ground_truth(root / "labels", image_sizes=root / "sizes.csv")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sizes.json", {"a.jpg": [40, 16], "b.jpg": {"width": 1, "height": 2}}),
        ("sizes.csv", "file,height,width\na.jpg,16,40\nb.jpg,2,1\n"),
        ("sizes.txt", "a 40 16\nb 1 2\n"),
    ],
)
def test_listed_sizes_stand_in_for_pictures(tmp_path, name, content):
    root = write(tmp_path, {"labels/a.txt": BOX, name: content})
    truth = read_ground_truth(root / "labels", image_sizes=root / name)
    assert truth.images.sizes.tolist() == [[40, 16], [1, 2]]


def test_a_label_without_a_picture_is_not_in_the_split(tmp_path):
    truth = read_ground_truth(write(tmp_path, files.yolo() | {"labels/val/gone.txt": BOX}))
    assert len(truth) == len(LABELS)
    assert "gone.txt" in truth.notes[0]


def test_an_image_may_be_called_test(tmp_path):
    truth = read_ground_truth(write(tmp_path, {"test.txt": BOX, "train.txt": "a.jpg\nb.jpg\n"}))
    assert list(truth.images.keys) == ["test"]


def test_pictures_of_a_coco_file(tmp_path):
    given = {f"val2017/{name}": (4, 4) for name in list(PICTURE_SIZES)[:3]}
    given |= {"annotations/instances_val2017.json": files.coco_document(), "more/empty.png": (4, 4)}
    truth = read_ground_truth(write(tmp_path, given) / "annotations/instances_val2017.json")
    assert picture_paths(truth) == [*(str(tmp_path / name) for name in list(given)[:3]), None]
    assert picture_paths(truth, tmp_path / "more") == [
        *[None] * 3,
        str(tmp_path / "more/empty.png"),
    ]


def one_image(root, label, found, yaml="", **options):
    given = {"data.yaml": f"val: images\nnc: 1\n{yaml}", "images/a.png": (200, 100)}
    write(root, given | {"labels/a.txt": label, "run/labels/a.txt": found})
    return evaluate(root / "data.yaml", root / "run", **options)


def test_segment_rows(tmp_path):
    result = one_image(tmp_path, HEXAGON, f"{HEXAGON} 0.9\n0 0.3\n{HEXAGON} 0.1")
    assert (result.task, result.map50_95) == ("segm", pytest.approx(1))
    assert_allclose(result.truth.boxes_xywh, [[20, 10, 140, 80]])
    assert_allclose(result.truth.masks.numbers.row(0)[:5], [12, 40, 10, 120, 10])


def test_oriented_rows(tmp_path):
    upright = "0 0.1 0.1 0.9 0.1 0.9 0.9 0.1 0.9 0.8"
    result = one_image(tmp_path, DIAMOND, upright, iou="0.49,0.51")  # It covers half of its hull.
    assert (result.task, result.metrics[result.primary]) == ("obb", pytest.approx(0.5))
    assert_allclose(result.truth.corners[0], [[100, 10], [180, 50], [100, 90], [20, 50]])
    assert one_image(tmp_path, DIAMOND, f"{DIAMOND} 0.8", task="segm").map75 == pytest.approx(1)


@pytest.mark.parametrize(
    ("points", "yaml"),
    [("0.4 0.5 2 0.6 0.5 1", ""), ("0.4 0.5 0.6 0.5", "kpt_shape: [2, 2]")],
)
def test_pose_rows(tmp_path, points, yaml):
    rows = f"{BOX.strip()} {points}", f"{BOX.strip()} 0.4 0.5 0.9 0.6 0.5 0.8 0.7"
    result = one_image(tmp_path, *rows, f"{yaml}\nkpt_oks_sigmas: [0.1, 0.1]")
    assert (result.task, result.map50_95) == ("keypoints", pytest.approx(1))
    assert_allclose(result.truth.keypoints.row(0)[[0, 1, 3, 4]], [80, 50, 120, 50])
    assert one_image(tmp_path, *rows, yaml, task="bbox").map50_95 == pytest.approx(1)


def test_masks_without_sizes_fall_back_to_boxes(tmp_path):
    root = write(tmp_path, {"labels/a.txt": HEXAGON, "run/a.txt": f"{HEXAGON} 0.9"})
    result = evaluate(root / "labels", root / "run")
    assert (result.task, result.map50) == ("bbox", pytest.approx(1))
    assert any("--image-sizes" in note for note in result.warnings)
    with pytest.raises(InputError, match="--image-sizes"):
        evaluate(root / "labels", root / "run", task="segm")


@pytest.mark.parametrize(
    "shape",
    [
        {"poly": [100, 10, 140, 50, 100, 90, 60, 50]},
        {"rbox": [100, 50, 3200**0.5, 3200**0.5, np.pi / 4]},
    ],
)
def test_oriented_predictions_json(tmp_path, shape):
    record = {"image_id": 7, "file_name": "007.png", "category_id": 1, "score": 0.5, **shape}
    given = {"labels/007.txt": "0 0.5 0.1 0.7 0.5 0.5 0.9 0.3 0.5", "labels/7.txt": ""}
    root = write(tmp_path, given | {"images/007.png": (200, 100), "run/predictions.json": [record]})
    result = evaluate(root / "labels", root / "run")
    assert (result.task, result.map50_95) == ("obb", pytest.approx(1))


def test_coco_polygons_of_four_vertices_are_oriented_boxes():
    def record(polygon):
        return {"image_id": 1, "category_id": 1, "bbox": [0, 0, 8, 8], "segmentation": [polygon]}

    diamond, square = record([4, 0, 8, 4, 4, 8, 0, 4, 4, 0]), record([0, 0, 8, 0, 8, 8, 0, 8])
    result = evaluate([diamond], [square | {"score": 1}], task="obb", iou="0.49,0.51")
    assert result.metrics[result.primary] == pytest.approx(0.5)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(("kept", "proof"), [((0, 1, 2), "only reading"), ((1,), "sampled boxes")])
def test_class_numbers_count_from_where_the_data_shows(tmp_path, first, kept, proof):
    found = [box for box in FOUND[1:9] if box.label in kept]
    root = write(tmp_path, files.yolo() | files.ultralytics_json(first, found))
    result = evaluate(root, root / "predictions.json")
    assert result.predictions.label.tolist() == [box.label for box in found]
    assert any(f"from {first}" in note and proof in note for note in result.warnings)


def test_class_numbers_that_nothing_settles_are_refused(tmp_path):
    root = write(tmp_path, files.yolo() | files.ultralytics_json(1, FOUND[-1:]))
    with pytest.raises(InputError, match="--pred-first-id"):
        evaluate(root, root / "predictions.json")
    assert evaluate(root, root / "predictions.json", pred_first_id=1).predictions.label == [0]


def test_text_predictions_count_cocos_categories_from_0(tmp_path):
    root = write(tmp_path, files.PREDICTION_FORMATS["save_txt"])
    result = evaluate(files.coco_document(), root)
    assert sorted(result.predictions.label) == sorted(box.label for box in FOUND)
