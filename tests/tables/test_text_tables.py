"""CSV and JSON Lines as R, spreadsheets and `cat` leave them, and files of many blocks."""

import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from detscore import InputError, read_ground_truth
from detscore.formats.open_images import columns as open_images
from detscore.formats.tabular import blocks

TABLE = "file,label,x1,y1,x2,y2,area"
OPEN_IMAGES = "ImageID,LabelName,XMin,YMin,XMax,YMax,IsGroupOf"


def read(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    truth = read_ground_truth(path)
    names = [truth.classes.names[label] for label in truth.label]
    return list(truth.images.keys), names, truth.boxes_xywh.tolist()


@pytest.mark.parametrize("header", [TABLE, OPEN_IMAGES])
def test_na_is_an_empty_cell_unless_it_names_a_class(tmp_path, header):
    text = f"{header}\na,NA,0,0,9,9,NA\nb,NA,NA,NA,NA,NA,NA\n"
    assert read(tmp_path / "gt.csv", text) == (["a", "b"], ["NA"], [[0, 0, 9, 9]])
    with pytest.raises(InputError, match=r"csv:4 .*lacks"):
        read(tmp_path / "gt.csv", f"{text}c,cat,0,NA,9,9,0")


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("header", [TABLE, OPEN_IMAGES, '"' + TABLE.replace(",", '","') + '"'])
def test_files_joined_end_to_end_may_repeat_their_header(tmp_path, header, start):
    text = f"{start}{header}\na,cat,0,0,9,9,0\n{start}{header}\nb,dog,1,1,9,9,0\n"
    expected = ["a", "b"], ["cat", "dog"], [[0, 0, 9, 9], [1, 1, 8, 8]]
    assert read(tmp_path / "gt.csv", text) == expected
    other_order = ",".join(reversed(header.split(",")))
    with pytest.raises(InputError, match=r"csv:5\b.* number"):
        read(tmp_path / "gt.csv", f"{text}{other_order}\n")


@pytest.mark.parametrize("header", [TABLE, OPEN_IMAGES])
def test_windows_1252_is_refused_with_the_remedy(tmp_path, header):
    with pytest.raises(InputError, match=r'csv:3 is not UTF-8.*"CSV UTF-8"'):
        read(tmp_path / "gt.csv", f"{header}\na,cat,0,0,9,9,0\na,café,0,0,9,9,0", "cp1252")


@pytest.mark.parametrize("header", [TABLE, OPEN_IMAGES])
def test_blocks_end_between_rows(tmp_path, monkeypatch, header):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 100)
    monkeypatch.setattr(open_images, "LARGE_FILE_BYTES", 0)
    monkeypatch.delattr(open_images, "csv_rows")
    boxes = np.random.default_rng(0).integers(3, 99, (300, 4))
    rows = [
        f'i{at // 7:02}, c{at % 3} ,{x},{y},{x + w},{y + h},0,"a\nb, ""c"""'
        for at, (x, y, w, h) in enumerate(boxes)
    ]
    images, names, found = read(tmp_path / "gt.csv", "\n".join([f"{header},remark", *rows]))
    assert (len(images), names) == (43, ["c0", "c1", "c2"] * 100)
    assert_array_equal(found, boxes)


def test_json_lines_whose_types_change_between_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 10)
    row = {"image": "a", "class": "cat", "y": 5, "w": 9, "h": 9}
    rows = [row | {"x": 3, "day": "2024-01-01"}, row | {"x": 3.5, "day": "Monday", "sun": 1}]
    assert read(tmp_path / "gt.jsonl", "\n".join(map(json.dumps, rows)))[2][1] == [3.5, 5, 9, 9]


def test_json_lines_may_hold_pythons_nan_and_a_faulty_one_is_named(tmp_path):
    row = json.dumps({"image": "a", "class": "cat", "bbox": [3, 5, 9, 9], "area": float("nan")})
    assert read(tmp_path / "gt.jsonl", f"{row}\n")[2] == [[3, 5, 9, 9]]
    with pytest.raises(InputError, match="jsonl:3 is not valid JSON"):
        read(tmp_path / "gt.jsonl", f"{row}\n\n{row[:-1]},}}")


def test_decimal_commas_are_judged_by_the_whole_column(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 40)
    rows = ["a;cat;10,5;0;99;9;1"] * 3 + ["a;cat;1,125;0;99;9;1"] * 9
    boxes = read(tmp_path / "gt.csv", "\n".join([TABLE.replace(",", ";"), *rows]))[2]
    assert [box[0] for box in boxes] == [10.5] * 3 + [1.125] * 9


def test_shards_of_which_one_is_untidy(tmp_path):
    (tmp_path / "0.csv").write_text(f"{TABLE}\na,cat,0.1,0,9,9,80\n")
    (tmp_path / "1.csv").write_text(f"{TABLE}\nb,cat,0.2,0,9,9,NA\n")
    assert read_ground_truth(tmp_path).boxes_xywh[:, 0].tolist() == [0.1, 0.2]


def test_many_ids_of_any_size_keep_their_rows():
    ids = np.random.default_rng(0).integers(-(2**62), 2**62, 5000).repeat(2)[::-1]
    sides = dict.fromkeys("xywh", np.arange(3, 10_003))
    truth = read_ground_truth(pa.table({"image_id": ids, "class": ids % 7, **sides}))
    assert_array_equal(np.array(truth.images.keys)[truth.image], ids)
    assert_array_equal(np.array(truth.classes.ids)[truth.label], ids % 7)


def test_a_tidy_file_imports_no_more_of_pyarrow_than_its_reader(tmp_path):
    (gt := tmp_path / "gt.csv").write_text(f"{TABLE}\na,traffic light,0,0,9,9,80\n")
    (pred := tmp_path / "pred.csv").write_text(f"{TABLE},conf\na,traffic light,0,0,9,9,80,.5\n")
    code = "import sys, detscore; detscore.evaluate(*sys.argv[1:]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, gt, pred], text=True).split()
    assert not {"pandas", "pyarrow.compute"} & {*modules}
