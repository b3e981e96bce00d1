"""Files and options that invite a silent misreading."""

import pytest

from detscore import InputError, average_precision, evaluate, read_ground_truth
from support.label_files import FOUND, coco_document, coco_records, voc_object, write

YOLO = {"gt/a.txt": "0 .25 .4 .3 .4", "gt/b.txt": "1 .6 .5 .2 .6"}
YOLO_FOUND = {"pred/a.txt": "0 .25 .4 .3 .4 .9", "pred/b.txt": "1 .6 .5 .2 .6 .8"}
TEXT = {"gt/a.txt": "cat 20 20 80 60", "gt/b.txt": "dog 100 20 140 80"}
SQUARE = "10 10 50 10 50 30 10 30"


def scored(root, files, **options):
    write(root, files)
    return evaluate(root / "gt", root / "pred", **options)


def coco(names, first_id=1, **more):
    """The boxes of `TEXT`, one of each class."""
    boxes = [[20, 20, 60, 40], [100, 20, 40, 60]]
    return {
        "images": [{"id": at, "file_name": f"{stem}.jpg"} for at, stem in enumerate("ab")],
        "categories": [{"id": first_id + at, "name": name} for at, name in enumerate(names)],
        "annotations": [
            {"image_id": at, "category_id": first_id + at, "bbox": box, **more}
            for at, box in enumerate(boxes)
        ],
    }


def text_found(first, second):
    return {"pred/a.txt": f"{first} .9 20 20 80 60", "pred/b.txt": f"{second} .8 100 20 140 80"}


def class_files(first, second):
    return {f"pred/{first}.txt": "a .9 20 20 80 60", f"pred/{second}.txt": "b .8 100 20 140 80"}


def moved(files, folder):
    return {f"{folder}/{name.partition('/')[2]}": text for name, text in files.items()}


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"gt": coco("21")} | text_found(2, 1), {}),
        ({"gt": coco("2B")} | text_found(2, "B"), {}),
        ({"gt": coco("01"), "pred": coco("01", first_id=0, score=0.9)}, {}),
        ({"gt": coco("01"), "pred": coco("12", score=0.9)}, {}),
        ({"gt": coco("21")} | class_files("Task2_2", "Task2_1"), {}),
        (YOLO | YOLO_FOUND | {"gt/classes.txt": "1\n2"}, {"pred_names": ["1", "2"]}),
        (YOLO | YOLO_FOUND | {"gt/classes.txt": "1\n0"}, {"pred_names": ["1", "0"]}),
        (YOLO | YOLO_FOUND | {"gt/classes.txt": "1\n0"}, {}),
        (
            YOLO | text_found(30, 50),
            {"names": ["30", "50"], "image_sizes": dict.fromkeys("ab", (200, 100))},
        ),
    ],
)
def test_classes_whose_names_are_numerals(tmp_path, files, options):
    assert scored(tmp_path, files, **options).map50 == pytest.approx(1)


@pytest.mark.parametrize(
    "found",
    [
        class_files("VOC2007/Main/comp4_det_test_cat", "VOC2007/Main/comp4_det_test_dog"),
        class_files("comp4_det_my_val_cat", "comp4_det_my_val_dog"),
        class_files("cat", "dog") | {"pred/cow.txt": "a .9 1 1 9 9"},
    ],
)
def test_a_result_file_for_each_class(tmp_path, found):
    assert scored(tmp_path, TEXT | found).map50 == pytest.approx(1)


def test_dota_classes_may_be_numbers(tmp_path):
    labels = f"{SQUARE} 3 0\n60 60 90 60 90 90 60 90 3 2"
    result = scored(tmp_path, {"gt/a.txt": labels, "pred/Task1_3.txt": f"a .9 {SQUARE}"})
    assert (result.task, result.map50) == ("obb", pytest.approx(1))


def test_four_predicted_vertices_are_a_mask_beside_other_polygons(tmp_path):
    files = {"gt/a.txt": "0 .1 .1 .5 .1 .5 .5", "pred/a.txt": "0 .1 .1 .3 .1 .5 .1 .5 .5 .9"}
    result = scored(tmp_path, files, image_sizes={"a.jpg": (200, 100)})
    assert (result.task, result.map50) == ("segm", pytest.approx(1))


def test_a_folder_above_a_data_set_does_not_pool_its_splits(tmp_path):
    files = moved(YOLO, "gt/set/labels/val") | {"gt/set/labels/train/c.txt": YOLO["gt/a.txt"]}
    assert scored(tmp_path / "yolo", files | YOLO_FOUND).map50 == pytest.approx(1)
    xml = f"<annotation>{voc_object('cat', (20, 20, 80, 60))}</annotation>"
    files = {f"VOC2007/Annotations/{stem}.xml": xml for stem in "ab"}
    write(tmp_path / "VOCdevkit", files | {"VOC2007/ImageSets/Main/test.txt": "b"})
    assert read_ground_truth(tmp_path / "VOCdevkit").images.keys == ["b"]


def test_background_pictures_in_subfolders(tmp_path):
    write(tmp_path, moved(YOLO, "gt/day") | {f"shots/day/{stem}.png": (8, 8) for stem in "abc"})
    truth = read_ground_truth(tmp_path / "gt", images=tmp_path / "shots")
    assert truth.images.keys == ["day/a", "day/b", "day/c"]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            YOLO | moved(YOLO_FOUND, "pred/exp/labels") | moved(YOLO_FOUND, "pred/exp2/labels"),
            "'exp/labels/a', 'exp2/labels/a', which all fit one image",
        ),
        (moved(YOLO, "gt/x/val") | moved(YOLO, "gt/y/val") | YOLO_FOUND, "several data sets"),
        (YOLO | YOLO_FOUND | {"gt/c.txt": "O .5 .5 .1 .1"}, "c.txt:1 should be a row with a class"),
        (YOLO | YOLO_FOUND | {"gt/c.txt": "0 1e999 .5 1e999 .1"}, "c.txt:1"),
        (TEXT | {"pred/a.txt": f"cat .9 {SQUARE}"}, "a.txt:1 should be a class and 5 numbers"),
        (YOLO_FOUND | {"gt/a.txt": f"{SQUARE} plane 0.9"}, "a.txt:1 .* flag of 0 or 1"),
        (
            {"gt/0.txt": YOLO["gt/a.txt"], "gt/2.txt": YOLO["gt/b.txt"]}
            | dict.fromkeys(("pred/0.txt", "pred/1.txt"), YOLO_FOUND["pred/a.txt"]),
            "refers to image '1'",
        ),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        scored(tmp_path, files)


@pytest.mark.parametrize(
    "name",
    [
        "classes",
        "rename",
        "only_images",
        "protocol",
        "sigmas",
        "pred_names",
        "image_sizes",
        "images",
    ],
)
def test_an_option_of_the_wrong_kind_is_named(name):
    with pytest.raises(InputError, match=f"{name} must be"):
        evaluate(coco("xy"), [], **{name: 3})


@pytest.mark.parametrize("count", [None, "3", 10**30])
def test_a_count_of_objects_that_is_none(count):
    with pytest.raises(InputError, match="n_ground_truth"):
        average_precision([1, 0], count)


@pytest.mark.parametrize("val", ["[images/val, images/val]", "[list.txt, images/val]"])
def test_an_image_that_a_split_names_twice_counts_once(tmp_path, val):
    files = {"gt/data.yaml": f"val: {val}\nnames: [cat, dog]", "gt/list.txt": "./images/val/a.png"}
    files |= moved(YOLO, "gt/labels/val") | {f"gt/images/val/{stem}.png": (8, 8) for stem in "abc"}
    assert scored(tmp_path, files | YOLO_FOUND).map50 == pytest.approx(1)
    assert read_ground_truth(tmp_path / "gt").images.keys == ["a", "b", "c"]


def test_voc_lists_of_one_class_and_unspecified_flags(tmp_path):
    cat = voc_object("cat", (1, 1, 9, 9), "<difficult>Unspecified</difficult>")
    files = {f"Annotations/{stem}.xml": f"<annotation>{cat}</annotation>" for stem in "abc"}
    write(tmp_path, files | {"ImageSets/Main/cat_val.txt": "a  1\nc -1\n"})
    truth = read_ground_truth(tmp_path, split="cat_val")
    assert (truth.images.keys, truth.difficult.tolist()) == (["a", "c"], [False, False])


def test_an_export_whose_own_fields_are_named_as_cocos(tmp_path):
    box = {"x": 10, "y": 20, "width": 30, "height": 40, "rectanglelabels": ["cat"]}
    result = [{"original_width": 200, "original_height": 100, "value": box}]
    task = {"annotations": [{"completed_by": 1, "result": result}]}
    write(tmp_path, {"export.json": [task | {"data": {"image": "a.jpg", "image_id": 7}}]})
    assert read_ground_truth(tmp_path / "export.json").boxes_xywh.tolist() == [[20, 20, 60, 40]]


@pytest.mark.parametrize("split", ["valid", "validation", "Validation"])
def test_the_splits_of_cvats_yolo_export(tmp_path, split):
    files = moved(YOLO, f"obj_{split}_data") | {"obj_train_data/c.txt": "0 .5 .5 .1 .1"}
    write(tmp_path, files | {"obj.names": "cat\ndog", "train.txt": "data/obj_train_data/c.jpg"})
    truth = read_ground_truth(tmp_path)
    assert (truth.images.keys, truth.classes.names) == (["a", "b"], ["cat", "dog"])
    assert read_ground_truth(tmp_path, split="train").images.keys == ["c"]


@pytest.mark.parametrize("file", ["gt", "gt/instances.json"])
@pytest.mark.parametrize(("option", "value"), [("split", "train"), ("names", ["x", "y"])])
def test_options_that_a_coco_file_has_no_use_for(tmp_path, file, option, value):
    write(tmp_path, {file: coco(["cat", "dog"])})
    (note,) = read_ground_truth(tmp_path / "gt", **{option: value}).notes
    assert note.startswith(f"--{option} has no effect")


@pytest.mark.parametrize(
    ("files", "options", "place"),
    [
        (TEXT | text_found("cat 20", "dog 21"), {}, "pred"),
        (TEXT | text_found("Cat 20", "Dog 21"), {}, "pred"),
        (TEXT | text_found("cat 20", "dog 21"), {"pred_format": "class,score,x1,y1,x2,y2"}, "pred"),
        ({"gt/a.txt": "cat 7 20 20 80 60", "gt/b.txt": ""} | text_found("cat", "dog"), {}, "gt"),
    ],
)
def test_a_number_too_many_on_every_row(tmp_path, files, options, place):
    with pytest.raises(InputError, match=rf"{place}.a\.txt:1 (should be|has a number too many)"):
        scored(tmp_path, files, **options)


def labelme(*names):
    box = {"shape_type": "rectangle", "points": [[20, 20], [80, 60]]}
    return {"shapes": [box | {"label": name} for name in names]}


def test_labelmes_reserved_labels_are_no_classes(tmp_path):
    write(tmp_path, {"a.json": labelme("__ignore__", "cat", "_background_")})
    truth = read_ground_truth(tmp_path)
    assert (truth.classes.names, len(truth)) == (["cat"], 1)
    assert truth.notes[0].startswith("2 shapes labelled __ignore__")


@pytest.mark.parametrize("name", ["0.json", "z.json"])
@pytest.mark.parametrize("stray", [{"seed": 1}, ["cat"], coco(["cat", "dog"])])
def test_a_stray_json_file_among_labelmes(tmp_path, name, stray):
    write(tmp_path, {"a.json": labelme("cat"), "b.json": labelme("dog"), name: stray})
    truth = read_ground_truth(tmp_path)
    assert truth.images.keys == ["a", "b"]
    assert name in truth.notes[0]
    write(tmp_path, {name.replace("json", "png"): (8, 8)})
    with pytest.raises(InputError, match="is not valid LabelMe"):
        read_ground_truth(tmp_path)


def test_stems_that_are_one_number(tmp_path):
    labels = {"gt/1.txt": TEXT["gt/a.txt"], "gt/01.txt": TEXT["gt/b.txt"]}
    found = coco(["cat", "dog"], score=0.9, image_id=1)["annotations"]
    found = [each | {"category_id": name} for each, name in zip(found, ["cat", "dog"], strict=True)]
    with pytest.raises(InputError, match=r"fits several images.*file_name"):
        scored(tmp_path, labels | {"pred": found})
    found[0]["file_name"], found[1]["file_name"] = "1.jpg", "01.jpg"
    assert scored(tmp_path, {"pred": found}).map50 == pytest.approx(1)


@pytest.mark.parametrize(
    "top",
    ["class x1 y1 x2 y2", "Boxes of run 3\n\nclass,x1,y1,x2,y2", "#comment", "#run 3 of 4"],
)
@pytest.mark.parametrize(
    "files", [YOLO | YOLO_FOUND, TEXT | text_found("cat", "dog"), TEXT | class_files("cat", "dog")]
)
def test_lines_above_the_rows(tmp_path, top, files):
    files = {name: f"{top}\n{text}" for name, text in (files | {"gt/c.txt": ""}).items()}
    assert scored(tmp_path, files).map50 == pytest.approx(1)
    truth = read_ground_truth(tmp_path / "gt")
    assert (len(truth), len(truth.images)) == (2, 3)


@pytest.mark.parametrize("row", ["cow 1 1 9", "cow nan nan nan nan", "cow|1|1|9|9", "dog"])
def test_a_damaged_first_row_is_no_title(tmp_path, row):
    write(tmp_path, TEXT | {"gt/a.txt": f"{row}\ncat 1 1 9 9"})
    with pytest.raises(InputError, match=r"a\.txt:1 should be"):
        read_ground_truth(tmp_path / "gt")


def test_a_hash_begins_a_class_or_a_comment(tmp_path):
    write(tmp_path, TEXT | {"gt/c.txt": "#3 1 1 9 9\n#cat 1 1 9 9"})
    truth = read_ground_truth(tmp_path / "gt")
    assert (truth.classes.names, len(truth)) == (["#3", "cat", "dog"], 3)


@pytest.mark.parametrize("keys", ["names: [cow]", "names: [cow, hen]\nkpt_shape: [17, 3]"])
def test_an_unrelated_config_beside_the_labels_is_named(tmp_path, keys):
    with pytest.raises(InputError, match=r"data\.yaml"):
        scored(tmp_path, YOLO | YOLO_FOUND | {"data.yaml": keys})


@pytest.mark.parametrize("labels", ["labels/val", "data.yaml"])
@pytest.mark.parametrize("images", ["store", "store/all"])
def test_images_given_above_the_splits_folder(tmp_path, labels, images):
    files = moved(YOLO, "labels/val") | {"data.yaml": "val: images/val\nnames: [cat, dog]"}
    files |= {f"store/all/val/{stem}.png": (200, 100) for stem in "abc"}
    write(tmp_path, files | {f"store/all/train/{stem}.png": (8, 8) for stem in "abd"})
    truth = read_ground_truth(tmp_path / labels, images=tmp_path / images)
    assert truth.images.keys == ["a", "b", "c"]
    assert truth.boxes_xywh[0].tolist() == pytest.approx([20, 20, 60, 40])


def test_images_that_fit_in_two_folders(tmp_path):
    write(tmp_path, YOLO | {f"all/{at}/{stem}.png": (8, 8) for at in "xy" for stem in "ab"})
    with pytest.raises(InputError, match="several folders"):
        read_ground_truth(tmp_path / "gt", images=tmp_path / "all")


@pytest.mark.parametrize("given", ["output", "output/inference"])
def test_a_detectron2_run_stands_for_its_results(tmp_path, given):
    run = {
        "output/metrics.json": '{"data_time": 0.1, "total_loss": NaN}\n' * 2,
        "output/inference/val_coco_format.json": coco_document(),
        "output/inference/val/coco_instances_results.json": coco_records(FOUND),
    }
    root = write(tmp_path, run)
    assert len(evaluate(coco_document(), root / given).predictions) == len(FOUND)
    write(root, {"output/inference/test/coco_instances_results.json": []})
    with pytest.raises(InputError, match="holds several files"):
        evaluate(coco_document(), root / given)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("best.pt", b"PK\x03\x04", "is a model or a pickle"),
        ("results.csv", "   epoch,   metrics/mAP50(B)\n1,0.5\n", "is a training log"),
        ("metrics.json", '{"data_time": 0.1, "total_loss": NaN}\n' * 2, "is a training log"),
    ],
)
def test_a_runs_other_files_are_named_for_what_they_are(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(coco_document(), write(tmp_path, {name: content}) / name)


def test_cvat_shapes_past_the_lines_that_libxml2_counts(tmp_path):
    box = '<box label="a" xtl="1" ytl="1" xbr="5" ybr="5"/>'
    xml = f'<annotations><image name="a.png">{box}{chr(10) * 70_000}{box * 2}</image></annotations>'
    source = read_ground_truth(write(tmp_path, {"annotations.xml": xml})).source
    places = [source.describe(row).rpartition(":")[2] for row in range(3)]
    assert places == ["1", "a.png[1]", "a.png[2]"]


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ({"label": " ", "points": [[0, 0], [9, 9]]}, "has no class"),
        ({"label": "a", "points": [[0, 0], [9, float("nan")]]}, "not a finite number"),
        ({"label": "a", "points": [[0, 0], [9, None]]}, "wrong kind"),
    ],
)
def test_a_faulty_rectangle_is_named_after_a_flat_one_is_left_out(tmp_path, shape, cause):
    shapes = [{"label": "a", "points": [[0, 0], [0, 9]]}, shape]
    document = {"shapes": [each | {"shape_type": "rectangle"} for each in shapes]}
    with pytest.raises(InputError, match=rf"shapes\[1\] .*{cause}"):
        read_ground_truth(write(tmp_path, {"a.json": document}))
