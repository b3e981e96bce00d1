"""What is particular to text, VOC, Open Images and labelling tools, and what each refuses."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from detscore import InputError, evaluate, read_ground_truth
from detscore.formats.text.splitting import split_files
from detscore.workers import Workers
from support import label_files as files
from support.label_files import LABEL_FORMATS, voc_object, write

BOX = "0 0.5 0.5 0.2 0.2\n"
CSV = "ImageID,LabelName,XMin,XMax,YMin,YMax\na,cat,0.1,0.5,0.1,0.5\n"


def named_boxes(truth):
    names = [truth.classes.names[label] for label in truth.label]
    return list(zip(names, np.round(truth.boxes_xywh, 9).tolist(), strict=True))


@given(st.lists(st.lists(st.text("0123456789+-.eEx_", min_size=1) | st.floats().map(repr))))
def test_fields_are_what_python_reads(tmp_path_factory, rows):
    def number(field):
        try:
            return float(field) if set(field) <= set("0123456789+-.eE") else math.nan
        except ValueError:
            return math.nan

    path = tmp_path_factory.getbasetemp() / "fields.txt"
    path.write_text("\n".join(map(" ".join, rows)))
    read = split_files([str(path)], Workers())
    assert read.lines.tolist() == [line for line, row in enumerate(rows, 1) if row]
    assert_array_equal(read.fields.values, [number(field) for row in rows for field in row])


@given(st.lists(st.text("1a \t\r\n\0", max_size=12), min_size=1, max_size=9))
def test_lines_are_what_python_finds(tmp_path_factory, texts):
    paths = [tmp_path_factory.getbasetemp() / f"lines{at}.txt" for at in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    read = split_files(list(map(str, paths)), Workers())
    expected = [
        (file, number, len(fields))
        for file, text in enumerate(texts)
        for number, line in enumerate(text.splitlines(), 1)
        if (fields := line.replace("\0", " ").split())
    ]
    assert list(zip(read.files, read.lines, read.counts, strict=True)) == expected


def test_difficult_flags_in_text(tmp_path):
    text = "hot dog 10 10 30 30 difficult\nhot dog 20 20 40 40\ncat 5 5 9 9 1\ncat 6 6 9 9 0\n"
    truth = read_ground_truth(write(tmp_path, {"a.txt": text}))
    assert truth.difficult.tolist() == [True, False, True, False]
    assert named_boxes(truth)[1:3] == [("hot dog", [20, 20, 20, 20]), ("cat", [5, 5, 4, 4])]
    assert truth.source.key(2) == f"{tmp_path / 'a.txt'}:3"


def test_names_that_look_alike(tmp_path):
    names = ("caf\xe9 cup", "cafe\u0301\xa0cup", "cat", "Cat")
    objects = "".join(voc_object(name, (at, 3, 9, 9)) for at, name in enumerate(names))
    truth = read_ground_truth(write(tmp_path, {"a.xml": f"<annotation>{objects}</annotation>"}))
    assert list(truth.classes.names) == ["Cat", "caf\xe9 cup", "cat"]
    assert "'Cat', 'cat' are scored apart" in truth.notes[0]


def test_a_stated_layout_settles_what_the_data_cannot(tmp_path):
    root = write(
        tmp_path, {"gt/a.txt": "big cat 100 100 20 40", "pred/a.txt": "90 80 20 40 big cat 7 .9"}
    )
    with pytest.raises(InputError, match=r"class,cx,cy,w,h or class,x,y,w,h.*--gt-format"):
        read_ground_truth(root / "gt")
    options = {"gt_format": "class,cx,cy,w,h", "pred_format": "x y w h class _ conf"}
    assert evaluate(root / "gt", root / "pred", **options).map50_95 == pytest.approx(1)


def test_columns_that_no_label_confirms(tmp_path):
    given = {"gt/a.txt": "cat 0 0 9 9", "usual/a.txt": "cat 0.9 50 50 80 80"}
    root = write(tmp_path, given | {"other/a.txt": "cat 0.9 50 50 20 20"})
    assert any("usual order" in note for note in evaluate(root / "gt", root / "usual").warnings)
    with pytest.raises(InputError, match="--pred-format"):
        evaluate(root / "gt", root / "other")


def test_no_predictions_score_zero(tmp_path):
    (tmp_path / "none").mkdir()
    assert evaluate(write(tmp_path / "gt", files.yolo()), tmp_path / "none").map50 == 0


def test_voc_parts_flags_and_image_sets(tmp_path):
    part = voc_object("hand", (1, 1, 2, 2)).replace("object", "part")
    objects = voc_object("person", (5, 5, 20, 30), part + "<difficult>1</difficult>")
    objects += voc_object("cat", (3, 3, "9,5", 9))
    given = {f"Annotations/{stem}.xml": f"<annotation>{objects}</annotation>" for stem in "abc"}
    given |= {"ImageSets/Main/val.txt": "a\n", "ImageSets/Main/test.txt": "b\nc\n"}
    truth = read_ground_truth(root := write(tmp_path, given))
    assert named_boxes(truth) == [("person", [5, 5, 15, 25]), ("cat", [3, 3, 6.5, 6])]
    assert truth.difficult.tolist() == [True, False]
    assert len(read_ground_truth(root / "Annotations").images) == 3
    assert list(read_ground_truth(root, split="test").images.keys) == ["b", "c"]
    assert list(read_ground_truth(root / "ImageSets/Main/test.txt").images.keys) == ["b", "c"]


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1"])
def test_each_xml_file_keeps_its_own_encoding_and_lines(tmp_path, encoding):
    xml = f'<?xml version="1.0" encoding="{encoding}"?>\n<annotation>\n'
    xml += voc_object("caf\xe9", (3, 3, 9, 9)) + "</annotation>"
    truth = read_ground_truth(
        write(tmp_path, dict.fromkeys(["a.xml", "b.xml"], xml.encode(encoding)))
    )
    assert list(truth.classes.names) == ["caf\xe9"]
    assert truth.source.key(1) == f"{tmp_path / 'b.xml'}:3"


def test_xml_entities_are_not_expanded(tmp_path):
    entity = f'<!DOCTYPE annotation [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]>'
    xml = f"{entity}<annotation>{voc_object('cat&e;', (3, 3, 9, 9))}</annotation>"
    with pytest.raises(InputError, match="uses the entity"):
        read_ground_truth(write(tmp_path, {"a.xml": xml, "other": "outside"}) / "a.xml")


def test_open_images_labels_and_hierarchy(tmp_path):
    animal = {"LabelName": "animal", "Subcategory": [{"LabelName": "cat"}, {"LabelName": "dog"}]}
    given = {
        "val-bbox.csv": "ImageID,LabelName,XMin,XMax,YMin,YMax,IsGroupOf\n"
        "a,cat,0,0.5,0,0.5,1\nb,dog,0,1,0,1,0\nb,animal,0,1,0,1,0\n",
        "val-imagelabels.csv": "ImageID,LabelName,Confidence\nc,animal,0\nd,dog,1\n",
        "train-imagelabels.csv": "ImageID,LabelName,Confidence\nz,dog,1\n",
        "hierarchy.json": {"LabelName": "entity", "Subcategory": [animal]},
    }
    path = write(tmp_path, given) / "val-bbox.csv"
    assert len(read_ground_truth(path)) == 3
    truth = read_ground_truth(path, hierarchy=tmp_path / "hierarchy.json")
    keys, names = truth.images.keys, truth.classes.names

    def pairs(table):
        return sorted(
            f"{keys[i]} {names[c]}" for i, c in zip(table.image, table.label, strict=True)
        )

    assert pairs(truth) == ["a animal", "a cat", "b animal", "b dog"]
    assert pairs(truth[truth.crowd]) == ["a animal", "a cat"]
    assert pairs(truth.verified) == ["c animal", "c cat", "c dog", "d animal", "d dog"]
    assert len(evaluate(path, [], protocol="openimages").truth) == 4


def test_cvat_shapes(tmp_path):
    xml = """<annotations><image name="a.png" width="100" height="100">
        <box label="turned" xtl="10" ytl="20" xbr="50" ybr="30" rotation="90"/>
        <ellipse label="oval" cx="50" cy="50" rx="20" ry="10"/>
        <mask label="paint" rle="1, 2, 2, 1" left="4" top="6" width="3" height="2"/>
        <polyline label="line" points="1,1;5,5"/><points label="dot" points="1,1"/>
        </image></annotations>"""
    truth = read_ground_truth(write(tmp_path, {"annotations.xml": xml}))
    expected = [("turned", [25, 5, 10, 40]), ("oval", [30, 40, 40, 20]), ("paint", [5, 6, 2, 2])]
    assert named_boxes(truth) == expected
    assert truth.notes[0].startswith("2 shapes with no area")


def test_cvat_tracks(tmp_path):
    box = '<box frame="{}" outside="{}" xtl="1" ytl="1" xbr="5" ybr="5"/>'
    xml = "<annotations><meta><task><start_frame>0</start_frame><stop_frame>3</stop_frame></task>"
    xml += f'</meta><track label="car">{box.format(1, 0)}{box.format(2, 1)}</track></annotations>'
    truth = read_ground_truth(write(tmp_path, {"annotations.xml": xml}))
    assert (len(truth.images), truth.image.tolist()) == (4, [1])


def test_labelme_circles_and_groups(tmp_path):
    shapes = [
        {"label": "ball", "shape_type": "circle", "points": [[50, 50], [53, 54]]},
        {"label": "sofa", "group_id": 1, "points": [[0, 0], [9, 0], [0, 9]]},
        {"label": "sofa", "group_id": 1, "points": [[20, 0], [29, 0], [20, 9]]},
    ]
    truth = read_ground_truth(write(tmp_path, {"a.json": {"shapes": shapes}}))
    assert named_boxes(truth) == [("ball", [45, 45, 10, 10]), ("sofa", [0, 0, 29, 9])]


def test_label_studio_turns_a_box_about_its_corner(tmp_path):
    value = {"x": 25, "y": 10, "width": 10, "height": 10, "rotation": 90, "rectanglelabels": ["a"]}
    result = [{"original_width": 200, "original_height": 100, "value": value}]
    annotations = [{"result": []}, {"result": result, "ground_truth": True}]
    task = {"data": {"image": "a.jpg"}, "annotations": annotations}
    truth = read_ground_truth(write(tmp_path, {"export.json": [task]}))
    assert_allclose(truth.corners, [[[50, 10], [50, 30], [40, 30], [40, 10]]])
    assert "more than once" in truth.notes[0]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"a.txt": BOX * 2 + "0 0.5 0.5 0.2"}, r"a\.txt:3 should be a class and the 4"),
        ({"a.txt": BOX * 2 + "\r\n0 0.5 0.5 0.2 0.2 0.9"}, r"a\.txt:4 should be"),
        ({"a.txt": BOX + "0 0.5 nan 0.2 0.2"}, r"a\.txt:2 should be"),
        ({"a.txt": BOX + "0.5 0.5 0.5 0.2 0.2"}, r"a\.txt:2 .*whole number"),
        ({"a.txt": BOX * 2 + "0 320 240 50 50"}, r"a\.txt:3 .*outside 0\.\.1"),
        ({"labels/a.txt": BOX + "0 0.5 0.5 -0.2 0.2"}, r"a\.txt:2 .*negative"),
        ({"a.txt": BOX + "1 0.5 0.5 0.2 0.2", "classes.txt": "cat"}, r"a\.txt:2 has the class 1"),
        ({"a.txt": "0 0.5 0.5 0.2 0.2 0.9"}, "ground truth first"),
        ({"a.txt": "cat 0.9 10 10 20 20"}, "ground truth first"),
        ({"a.txt": "cat 10 10 20 20\ncat 10 10 20 20 30"}, r"a\.txt:2 should be"),
        ({"a.txt": b"caf\xe9 10 10 20 20"}, r"a\.txt:1 is not UTF-8"),
        ({"a.txt": "gsd:1\n1 1 5 1 5 5 1 5 car 0\n1 1 5 1 5 5 car 0"}, r"a\.txt:3 should be the x"),
        ({"a.xml": "<annotation>\n<object>"}, r"a\.xml:2 is not valid XML"),
        ({"a.xml": f"<annotation>\n{voc_object('a', 'x234')}</annotation>"}, r"a\.xml:2.*<bndbox>"),
        ({"a.xml": "<annotation>", "b.xml": "</annotation>"}, r"a\.xml:1 is not valid XML"),
        ({"a.xml": "", "b.xml": "<annotation/>"}, r"a\.xml:1 is not valid XML"),
        ({"a.xml": "<svg/>"}, "not Pascal VOC"),
        ({"a.csv": CSV + "a,cat,0.1,x,0.1,0.5"}, r"a\.csv:3 has no number as its xmax"),
        ({"a.csv": CSV + "a,cat,0,1,0,5,0,1,0,5"}, r"a\.csv:3 has more fields"),
        ({"a.csv": CSV + "a,cat,0.1,0.5"}, r"a\.csv:3 lacks"),
        ({"a.csv": "a,b\n1,2"}, "has no column for the image"),
        ({"a.json": {"shapes": [{"label": "a"}]}}, r"a\.json:shapes\[0\].*no 'points'"),
        ({"data.yaml": "val: [\n", "labels/a.txt": BOX}, r"data\.yaml:2 is not valid YAML"),
        ({"data.yaml": "val: gone/val\n", "labels/a.txt": BOX}, "names 'gone/val'"),
        ({"a.png": (4, 4)}, "holds no labels"),
    ],
)
def test_malformed_labels_are_refused_with_their_place(tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        read_ground_truth(write(tmp_path, given))


@pytest.mark.parametrize(
    ("labels", "given", "message"),
    [
        ("yolo", {"a.b.txt": BOX}, "save_conf=True"),
        ("yolo", {"a.b.txt": "0 0.1 0.1 0.9 0.1 0.9 0.9 0.1 0.9"}, "save_conf=True"),
        ("voc", LABEL_FORMATS["voc"], "has no score"),
        ("voc", {"comp4_det_val_cat.txt": "a.b 1 1 5 5"}, "has no score"),
        (
            "voc",
            {"comp4_det_val_cat.txt": "a.b .9 1 1 5 5\n" * 2 + "a.b .9 1 x 5 5"},
            "txt:3 should",
        ),
        ("voc", {"det_val_cat.txt": "", "det_test_cat.txt": ""}, "several result files"),
        ("voc", files.PREDICTION_FORMATS["save_txt"], "--pred-names"),
        ("yolo", {"a.b.txt": "7 0.5 0.5 0.2 0.2 0.9"}, r"a\.b\.txt:1 .* 7"),
        ("yolo", {"other.txt": "0 0.5 0.5 0.2 0.2 0.9"}, r"other\.txt:1 .*same split"),
        ("text", files.PREDICTION_FORMATS["openimages"], "--image-sizes"),
    ],
)
def test_predictions_that_cannot_be_scored_are_refused(tmp_path, labels, given, message):
    with pytest.raises(InputError, match=message):
        evaluate(write(tmp_path / "gt", LABEL_FORMATS[labels]), write(tmp_path / "pred", given))
