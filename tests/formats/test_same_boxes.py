"""The same boxes score the same in every format, however the files were saved."""

import contextlib
import io
import math

import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from detscore import evaluate
from support import label_files as files
from support.label_files import LABEL_FORMATS, NAMES, PICTURE_SIZES, PREDICTION_FORMATS, write

KEYS = ("mAP50-95", "mAP50", "mAP75", "mAP50-95_small", "mAP50-95_medium")
HABITS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "  \n\n"),
    "no last line end": lambda text: text.rstrip("\n"),
}


@pytest.fixture(scope="module")
def expected():
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = files.coco_document()
        truth.createIndex()
        judge = COCOeval(truth, truth.loadRes(files.coco_records(files.FOUND)), "bbox")
        judge.evaluate()
        judge.accumulate()
        judge.summarize()
    assert 0.3 < judge.stats[0] < 0.9
    return pytest.approx(list(judge.stats[: len(KEYS)]), abs=1e-12)


def scored(root, labels, found, **options):
    options = {"task": "bbox", "image_sizes": PICTURE_SIZES, "pred_names": NAMES, **options}
    return evaluate(write(root / "gt", labels), write(root / "pred", found), **options)


def figures(result):
    return [result.metrics[key] for key in KEYS]


@pytest.mark.parametrize("found", PREDICTION_FORMATS)
@pytest.mark.parametrize("labels", LABEL_FORMATS)
def test_every_pair_of_formats(tmp_path, expected, labels, found):
    assert figures(scored(tmp_path, LABEL_FORMATS[labels], PREDICTION_FORMATS[found])) == expected


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize(
    ("labels", "found"),
    [
        ("yolo", "save_txt"),
        ("text", "text"),
        ("voc", "comp4"),
        ("dota", "task1"),
        ("openimages", "openimages"),
    ],
)
def test_files_as_people_save_them(tmp_path, expected, labels, found, habit):
    def saved(given):
        change = HABITS[habit]
        return {
            name: change(text) if isinstance(text, str) else text for name, text in given.items()
        }

    result = scored(tmp_path, saved(LABEL_FORMATS[labels]), saved(PREDICTION_FORMATS[found]))
    assert figures(result) == expected


@pytest.mark.parametrize(
    "respell",
    [
        lambda row: "\t".join(row),
        lambda row: ", ".join(row),
        lambda row: ",".join(row),
        lambda row: " ".join(row).replace(".", ","),
        lambda row: ";".join(row).replace(".", ","),
        lambda row: " ".join([f"{row[0]}.0", *(field.removeprefix("0") for field in row[1:])]),
        lambda row: " ".join(f"{float(field):+.18e}" for field in row),
    ],
)
def test_spellings_of_a_yolo_row(tmp_path, expected, respell):
    def respelled(given):
        return given | {
            name: "\n".join(respell(line.split()) for line in text.splitlines())
            for name, text in given.items()
            if name.endswith(".txt")
        }

    labels, found = respelled(LABEL_FORMATS["yolo"]), respelled(PREDICTION_FORMATS["save_txt"])
    assert figures(scored(tmp_path, labels, found)) == expected


@pytest.mark.parametrize("labels", ["yolo", "voc", "text", "labelme"])
def test_upper_case_extensions_and_stray_files(tmp_path, expected, labels):
    given = {
        f"{name.rpartition('.')[0]}.{name.rpartition('.')[2].upper()}": content
        for name, content in LABEL_FORMATS[labels].items()
    }
    folder = {"yolo": "labels/val/", "voc": "Annotations/"}.get(labels, "")
    junk = ("._a.b.txt", "._a.b.xml", ".DS_Store", "Thumbs.db", "__MACOSX/a.b.txt")
    given |= {folder + name: b"\0\5\x16\7\xff" for name in junk}
    given |= {f"{folder}classes.txt": "\n".join(NAMES), f"{folder}README.txt": "Made in 2024."}
    result = scored(tmp_path, given, PREDICTION_FORMATS["text"])
    assert figures(result) == expected
    assert len(result.truth.images) == 4


@pytest.mark.parametrize("separator", [";", "\t"])
def test_csv_from_a_spreadsheet(tmp_path, expected, separator):
    text = LABEL_FORMATS["openimages"]["boxes.csv"].replace(",", separator).replace("0.", "0,")
    labels = {"boxes.csv": f"Boxes, second pass{separator * 5}\n{text}{separator * 5}\n"}
    assert figures(scored(tmp_path, labels, PREDICTION_FORMATS["text"])) == expected


def test_normalised_boxes_need_no_sizes(tmp_path, expected):
    labels, found = LABEL_FORMATS["openimages"], PREDICTION_FORMATS["save_txt"]
    result = scored(tmp_path, labels, found, image_sizes=None)
    assert figures(result)[:3] == pytest.approx(expected.expected[:3], abs=1e-12)
    assert math.isnan(result.metrics["mAP50-95_medium"])


@pytest.mark.parametrize(
    ("labels", "protocol"),
    [("yolo", "ultralytics"), ("voc", "voc"), ("dota", "dota"), ("openimages", "openimages")],
)
def test_one_note_names_the_usual_protocol_unless_one_is_chosen(tmp_path, labels, protocol):
    given = tmp_path, LABEL_FORMATS[labels], PREDICTION_FORMATS["comp4"]
    (note,) = (each for each in scored(*given).warnings if "--protocol" in each)
    assert f"--protocol {protocol}" in note
    assert not [each for each in scored(*given, protocol="coco").warnings if "--protocol" in each]
