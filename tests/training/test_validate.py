import functools
import json
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from detscore import InputError, InputWarning, evaluate, validate
from support.reference import assert_same_curves, pycocotools_eval
from support.scenes import HEIGHT, WIDTH, box, random_scene, truth_of, write
from support.streams import assert_same_bits, image_dicts, with_bitmaps

# The model numbers the classes in its own way.
MODEL_NAMES = {0: "class 2", 1: "class 1", 2: "class 0"}
SIDES = ("xmin", "ymin", "xmax", "ymax")


def data_set(folder, truth):
    """Each picture is filled with its id, by which a model knows it."""
    for image in truth["images"]:
        picture = Image.new("L", (WIDTH, HEIGHT), image["id"])
        picture.save(folder / image["file_name"], "PNG")
    return write(folder / "labels.json", truth)


def replaying(truth, found, spell=lambda output: output):
    outputs = {}
    for target, output in image_dicts(truth, found):
        output = with_bitmaps(output) if "masks" in output else dict(output)
        if "boxes" in output:
            output["boxes"] = output["boxes"] + output["boxes"][:, [0, 1, 0, 1]] * [0, 0, 1, 1]
        outputs[target["image_id"]] = output
    return lambda pictures, **_: [spell(outputs[each.getpixel((0, 0))[0]]) for each in pictures]


def as_pipeline(output):
    rows = zip(output["boxes"].tolist(), output["labels"], output["scores"].tolist(), strict=True)
    return [
        {"score": score, "label": f"Class_{label - 1}", "box": dict(zip(SIDES, xyxy, strict=True))}
        for xyxy, label, score in rows
    ]


def as_ultralytics(output, **shapes):
    boxes = SimpleNamespace(xyxy=output["boxes"], cls=3.0 - output["labels"], conf=output["scores"])
    fields = {"boxes": boxes, "obb": None, "masks": None, "keypoints": None, **shapes}
    return SimpleNamespace(**fields, names=MODEL_NAMES, orig_shape=(HEIGHT, WIDTH))


def as_supervision(output):
    ids = 3 - output["labels"]
    names = np.array([MODEL_NAMES[each] for each in ids])
    return SimpleNamespace(
        xyxy=output["boxes"], class_id=ids, confidence=output["scores"], data={"class_name": names}
    )


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    truth, found = random_scene(0)
    return truth, found, data_set(tmp_path_factory.mktemp("scene"), truth)


@pytest.fixture
def one_cat(tmp_path):
    return data_set(tmp_path, truth_of([box(1, 1, [0, 0, 10, 10])], classes=("cat", "dog")))


def finding(label, **fields):
    output = {"boxes": [[0, 0, 10, 10]], "labels": [label], "scores": [0.9], **fields}
    return lambda pictures, **_: [output for _ in pictures]


@pytest.mark.parametrize("spell", [dict, as_pipeline, as_ultralytics, as_supervision])
def test_each_librarys_output_is_understood(scene, spell, capsys):
    truth, found, labels = scene
    result = validate(replaying(truth, found, spell), labels, batch_size=5)
    assert_same_bits(result, evaluate(truth, found))
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
def test_pycocotools_gives_the_same_for_the_saved_file(task, tmp_path):
    truth, found = random_scene(1, task)
    saved = tmp_path / "runs" / "predictions.json"
    result = validate(replaying(truth, found), data_set(tmp_path, truth), save=saved)
    assert result.task == task
    assert_same_bits(result, evaluate(truth, found))
    records = json.loads(saved.read_text())
    if task == "segm":  # Given a box, it would size a mask by that.
        records = [{**each, "bbox": []} for each in records]
    assert_same_curves(result, pycocotools_eval(truth, records, task))


def test_letterboxed_masks_are_put_back_on_the_picture(tmp_path):
    outline = [20, 40, 120, 40, 120, 100, 20, 100]
    labels = data_set(
        tmp_path,
        truth_of([box(1, 1, [20, 40, 100, 60], segmentation=[outline])], classes=["class 0"]),
    )
    masks = np.zeros((1, 120, 120))  # Half the size, with 15 rows above and below.
    masks[0, 35:65, 10:60] = 1
    output = {"boxes": np.array([[20, 40, 120, 100]]), "labels": np.ones(1), "scores": np.ones(1)}
    results = as_ultralytics(output, masks=SimpleNamespace(data=masks))
    result = validate(lambda pictures: [results], labels, iou=1)
    assert (result.task, round(result.metrics["mAP100"], 9)) == ("segm", 1)


def test_oriented_boxes_on_a_yolo_folder(tmp_path):
    for folder in ("images", "labels"):
        (tmp_path / folder / "val").mkdir(parents=True)
    Image.new("RGB", (200, 100)).save(tmp_path / "images/val/a.png")
    (tmp_path / "labels/val/a.txt").write_text("0 0.5 0.1 0.7 0.5 0.5 0.9 0.3 0.5\n")
    (tmp_path / "data.yaml").write_text("val: images/val\nnames: [class 2]\n")
    corners = np.array([[[100, 10], [140, 50], [100, 90], [60, 50]]])
    oriented = SimpleNamespace(xyxy=[[60, 10, 140, 90]], xyxyxyxy=corners, cls=[0], conf=[0.5])
    results = SimpleNamespace(boxes=None, obb=oriented, names=MODEL_NAMES)
    saved = tmp_path / "saved.json"
    result = validate(lambda pictures: results, tmp_path / "data.yaml", task="obb", save=saved)
    assert result.map50_95 == pytest.approx(1)
    assert evaluate(tmp_path / "data.yaml", saved, task="obb").map50_95 == pytest.approx(1)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        (
            {"predict": None, "names": {7: "cat"}, "task": "detect"},
            {"conf": 0.001, "verbose": False},
        ),
        (
            {"task": "object-detection", "config": SimpleNamespace(id2label={7: "cat"})},
            {"threshold": 0.001},
        ),
        ({"class_names": [*"0123456", "cat"]}, {}),
    ],
)
def test_known_models_are_run_at_a_low_score_and_asked_for_names(one_cat, attributes, expected):
    def model(pictures, **settings):
        assert settings == expected
        return finding(7)(pictures)

    vars(model).update(attributes)
    assert validate(model, one_cat).map50 == pytest.approx(1)


def test_classes_without_a_partner_are_reported_until_renamed(one_cat, tmp_path):
    run = functools.partial(validate, finding(0), one_cat, pred_names=["kitty", "puppy"])
    with pytest.warns(InputWarning) as caught:
        assert run(save=tmp_path / "saved.json").map50 == 0
    messages = " ".join(str(each.message) for each in caught)
    assert "that the labels lack ('kitty')" in messages
    assert "The model has no class named 'cat'," in messages
    assert json.loads((tmp_path / "saved.json").read_text()) == []
    for rename in ({"kitty": "cat", "puppy": "dog"}, {"cat": "kitty"}):
        result = run(rename=rename)
        assert (round(result.map50, 9), result.warnings) == (1, [])
    assert "`rename` has 'kity'" in " ".join(run(rename={"kity": "cat"}).warnings)


def test_a_digit_as_a_name_is_not_an_id(tmp_path):
    labels = data_set(tmp_path, truth_of([box(1, 2, [0, 0, 10, 10])], classes="012"))
    assert validate(finding("1"), labels).per_class["1"].ap50 == pytest.approx(1)


def test_only_the_chosen_images_are_run(scene):
    truth, found, labels = scene
    model, seen, chosen = replaying(truth, found), [], [each["id"] for each in truth["images"][:3]]
    result = validate(
        lambda each: seen.extend(each) or model(each), labels, only_images=iter(chosen)
    )
    assert len(seen) == 3
    assert result.metrics == pytest.approx(
        evaluate(truth, found, only_images=chosen).metrics, nan_ok=True
    )


def test_a_model_that_finds_nothing_scores_zero(one_cat):
    assert validate(lambda pictures: [[] for _ in pictures], one_cat).map50_95 == 0


def first_picture(labels):
    seen = []
    validate(lambda pictures: seen.extend(pictures) or [[]], labels)
    return seen[0]


@pytest.mark.parametrize("stored_size", [(HEIGHT, WIDTH), (WIDTH, HEIGHT)])
def test_a_turned_picture_is_shown_as_it_was_labelled(one_cat, stored_size):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", stored_size).save(one_cat.parent / "img_1.jpg", exif=exif)
    assert first_picture(one_cat).size == (WIDTH, HEIGHT)


def test_sixteen_bits_are_scaled(one_cat):
    deep = Image.fromarray(np.full((HEIGHT, WIDTH), 0x4000, np.uint16))
    deep.save(one_cat.parent / "img_1.jpg", "PNG")
    assert first_picture(one_cat).getpixel((0, 0)) == (0x40,) * 3


def test_faulty_pictures_are_named(one_cat):
    picture = one_cat.parent / "img_1.jpg"
    Image.new("RGB", (24, 18)).save(picture)
    with pytest.raises(InputError, match=r"img_1\.jpg is 24 x 18, but its labels are for"):
        first_picture(one_cat)
    picture.write_bytes(picture.read_bytes()[:100])
    with pytest.raises(InputError, match=r"img_1\.jpg cannot be read as a picture"):
        first_picture(one_cat)
    picture.unlink()
    with pytest.raises(InputError, match=r"No picture was found for 1 image .* 'img_1\.jpg'"):
        first_picture(one_cat)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("data.yaml", "Give the model first"),
        (lambda pictures: [], "given 1 image, but returned 0 outputs"),
        (lambda pictures: [np.ones((3, 6))], "returned a ndarray for an image"),
        (lambda pictures: [[{"label": "cat"}]], "Each needs a label, a score"),
        (finding(1, scores=[np.nan]), "output for image 1: row 0 has NaN"),
        (finding(9), "not among the ground truth's categories"),
    ],
)
def test_faulty_models_are_refused(one_cat, model, message):
    with pytest.raises(InputError, match=message):
        validate(model, one_cat)


def test_masks_of_another_size_are_refused(one_cat):
    with pytest.raises(InputError, match=r"image 1 has masks of size \[8, 8\]"):
        validate(finding(1, masks=np.ones((1, 8, 8))), one_cat, task="segm")


def test_saving_fails_before_the_model_runs_and_spares_the_inputs(one_cat):
    before = {path: path.read_bytes() for path in one_cat.parent.iterdir()}
    for path in before:
        with pytest.raises(InputError, match="one of the inputs"):
            validate(pytest.fail, one_cat, save=path)
    with pytest.raises(FileNotFoundError):
        validate(lambda _: Image.open("weights"), one_cat, save=one_cat.with_name("new.json"))
    assert {path: path.read_bytes() for path in one_cat.parent.iterdir()} == before


def test_a_terminal_gets_a_progress_bar_unless_it_is_declined(one_cat, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    validate(finding(1), one_cat, progress=False)
    assert capsys.readouterr() == ("", "")
    validate(finding(1), one_cat)
    printed = capsys.readouterr()
    assert ("Running the model" in printed.err, printed.out) == (True, "")


def test_the_model_runs_on_the_calling_thread_and_no_other_outlives_it(tmp_path):
    def failing(pictures):
        raise RuntimeError(threading.current_thread().name)

    data, before = data_set(tmp_path, random_scene(0)[0]), set(threading.enumerate())
    with pytest.raises(RuntimeError, match="MainThread"):
        validate(failing, data, batch_size=2)
    assert set(threading.enumerate()) <= before
