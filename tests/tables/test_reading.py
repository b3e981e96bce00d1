"""A table scores as the same shapes do in COCO JSON, which other tests hold to pycocotools."""

import gzip
import json
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pycocotools import mask as coco_mask

import detscore
from detscore import InputError
from detscore.formats.disk import compressed
from detscore.formats.disk.shards import shard_paths
from detscore.formats.tabular.frames import predictions_from_arrow
from detscore.formats.tabular.row_sources import RowSource
from detscore.tables.sources import Source
from support.scenes import HEIGHT, WIDTH, box, random_scene, truth_of, write
from support.tables import arrow_of, assert_same_figures, rows_of, write_csv

TRUTH, FOUND = SCENE = random_scene(3, images=20)
ONE_CAT = truth_of([box(1, 1, [10, 20, 30, 40])])
HEAD = "image_id,category_id,x,y,w,h,score\n"


def lines_of(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def saved(path, rows):
    name = path.name.removesuffix(".gz")
    if name.endswith(".parquet"):
        pq.write_table(arrow_of(rows), path, row_group_size=50)
    elif name.endswith(".jsonl"):
        path.write_text(lines_of(rows))
    elif name.endswith(".json"):
        write(path, rows)
    else:
        write_csv(path, rows, delimiter="\t" if name.endswith(".tsv") else ",")
    if path.suffix == ".gz":
        path.write_bytes(gzip.compress(path.read_bytes()))
    return path


def read_one(options=None, **columns):
    row = {"image_id": 1, "category_id": 1, "score": 0.5, **columns}
    return predictions_from_arrow(arrow_of([row]), RowSource(Source("rows", "")), options or {})


@pytest.mark.parametrize(
    "extension", ["csv", "tsv", "json", "jsonl", "parquet", "csv.gz", "jsonl.gz"]
)
def test_files_on_both_sides(tmp_path, extension):
    labels = saved(tmp_path / f"gt.{extension}", rows_of(TRUTH["annotations"], TRUTH))
    found = saved(tmp_path / f"pred.{extension}", rows_of(FOUND))
    for pair in ((labels, found), (TRUTH, found), (labels, FOUND)):
        assert_same_figures(SCENE, pair)
    assert len(detscore.read_ground_truth(labels).images) == len(TRUTH["images"])


@pytest.mark.parametrize(
    "frame",
    [
        lambda table: table,
        lambda table: table.to_batches()[0],
        lambda table: table.to_pandas(),
        lambda table: table.to_pandas().astype({"category_id": "category"}).set_index("image_id"),
        lambda table: table.to_pandas().convert_dtypes(),
        pl.from_arrow,
        lambda table: pl.from_arrow(table).lazy(),
    ],
)
def test_frames_on_both_sides(frame):
    labels, found = arrow_of(rows_of(TRUTH["annotations"], TRUTH)), arrow_of(FOUND)
    assert_same_figures(SCENE, (frame(labels), frame(found)))


@pytest.mark.parametrize("task", ["segm", "keypoints"])
def test_masks_and_poses(tmp_path, task):
    truth, found = scene = random_scene(5, task)
    sizes = {"image_width": WIDTH, "image_height": HEIGHT}
    labels = pd.DataFrame(rows_of(truth["annotations"], truth)).assign(**sizes)
    for name, rows in (("gt.csv", labels), ("pred.csv", pd.DataFrame(found))):
        with np.errstate(invalid="ignore"):  # NumPy 1.24 warns when pandas spells NaN.
            rows.to_csv(tmp_path / name)
    assert_same_figures(scene, (labels, arrow_of(found)))
    assert_same_figures(scene, (labels, pl.DataFrame(found)))
    assert_same_figures(scene, (tmp_path / "gt.csv", tmp_path / "pred.csv"))


def test_bitmaps_and_bare_run_lengths():
    truth, found = scene = random_scene(5, "segm")
    frame = pd.DataFrame(found)
    runs = frame.pop("segmentation")
    assert_same_figures(scene, (truth, frame.assign(mask=list(map(coco_mask.decode, runs)))))
    counts = [each["counts"] for each in runs]
    assert_same_figures(scene, (truth, frame.assign(rle=counts, width=WIDTH, height=HEIGHT)))


@pytest.mark.parametrize(
    "columns",
    [
        {"XMin": 10, "YMin": 20, "XMax": 40, "YMax": 60, "Width": 640, "Height": 480},
        {"x1": 10, "y1": 20, "x2": 40, "y2": 60},
        {"x0": 10, "y0": 20, "x1": 40, "y1": 60},
        {"left": 10, "top": 20, "right": 40, "bottom": 60},
        {"Left": 10, "Top": 20, "Width": 30, "Height": 40},
        {"bbox_x": 10, "bbox_y": 20, "bbox_width": 30, "bbox_height": 40},
        {"x": 10, "y": 20, "w": 30, "h": 40, "width": 640, "height": 480},
        {"x center": 25, "y center": 40, "width": 30, "height": 40},
        {"bbox": [10, 20, 30, 40]},
        {"bbox": "[10. 20. 30. 40.]"},
        {"bbox_xyxy": [10, 20, 40, 60]},
        {"box": {"x1": 10, "y1": 20, "x2": 40, "y2": 60}},
        {"polygon": [10, 20, 40, 20, 40, 60, 10, 60], "width": 64, "height": 64},
        {"polygon": [[10, 20], [40, 20], [40, 60], [10, 60]], "width": 64, "height": 64},
    ],
)
def test_names_prove_the_layout(columns):
    assert read_one(**columns).boxes_xywh.tolist() == [[10, 20, 30, 40]]


@pytest.mark.parametrize(
    "columns",
    [
        {"x1": 40, "y1": 20, "x2": 40, "y2": 60, "x3": 10, "y3": 60, "x4": 10, "y4": 20},
        {"poly": [40, 20, 40, 60, 10, 60, 10, 20]},
        {"rbox": [25, 40, 40, 30, math.pi / 2]},
        {"cx": 25, "cy": 40, "w": 40, "h": 30, "angle_degrees": 90},
    ],
)
def test_oriented_boxes(columns):
    expected = [[[40, 20], [40, 60], [10, 60], [10, 20]]]
    np.testing.assert_allclose(read_one(**columns).corners, expected)


@pytest.mark.parametrize(
    ("columns", "cause", "cure"),
    [
        ({"box": [10, 20, 40, 60]}, "xyxy=NAME", "xyxy=box"),
        ({"cx": 25, "cy": 40, "w": 30, "h": 40, "angle": 0}, "angle's unit", "angle_degrees=angle"),
        ({"cx": 25, "cy": 40, "w": 30, "h": 40, "angle": 9}, "angle's unit", "angle_radians="),
        ({"a": 10, "b": 20, "c": 40, "d": 60}, "the box", "xmin=a,ymin=b,xmax=c,ymax=d"),
        ({"a": 10, "b": 20, "c": 40, "d": 60}, "the box", "a=x1,b=y1,c=x2,d=y2"),
    ],
)
def test_columns_settle_what_names_leave_open(columns, cause, cure):
    with pytest.raises(InputError, match=cause):
        read_one(**columns)
    assert read_one({"columns": cure}, **columns).boxes_xywh.tolist() == [[10, 20, 30, 40]]


def test_normalised_boxes_are_scaled_unless_ambiguous():
    shares = [25 / WIDTH, 40 / HEIGHT, 30 / WIDTH, 40 / HEIGHT]
    row = {"image": "img_1.jpg", "class": "Cat", "conf": 0.5}
    frame = pd.DataFrame([row | dict(zip("xywh", shares, strict=True))])
    with pytest.raises(InputError, match="centre or its corner"):
        detscore.evaluate(ONE_CAT, frame)
    result = detscore.evaluate(ONE_CAT, frame, columns={"cx": "x", "cy": "y"})
    assert result.map50_95 == pytest.approx(1)


def test_columns_may_name_either_side_but_never_a_missing_score():
    labels = pd.DataFrame(rows_of(TRUTH["annotations"], TRUTH))
    found = pd.DataFrame(rows_of(FOUND)).rename(columns={"image_id": "frame", "score": "p"})
    found["score"] = 0.5
    result = detscore.evaluate(labels, found, columns="image_id=frame,score=p")
    assert_same_figures(SCENE, result)
    with pytest.raises(InputError, match="no column 'q'"):
        detscore.evaluate(labels, found, columns="image_id=frame,score=q")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("blank", ["", ";;;;;;"])
def test_csv_as_a_spreadsheet_saves_it(tmp_path, encoding, blank):
    text = write_csv(tmp_path / "plain.csv", rows_of(FOUND), delimiter=";").read_text()
    header, first, *rest = text.replace(".", ",").splitlines()
    lines = ["Détections, run 3", blank, header.upper(), first, blank, *rest, blank, ""]
    (path := tmp_path / "saved.csv").write_bytes("\r\n".join(lines).encode(encoding))
    assert_same_figures(SCENE, (TRUTH, path))


def test_image_without_objects_is_listed_by_its_name_alone(tmp_path):
    (path := tmp_path / "gt.csv").write_text("file,label,x1,y1,x2,y2\na.jpg,NA,0,0,9,9\nb.jpg\n")
    row = {"label": "NA", "xyxy": [0, 0, 9, 9]}
    found = arrow_of([row | {"file": "b.jpg", "score": 0.9}, row | {"file": "a.jpg", "score": 0.8}])
    assert detscore.evaluate(path, found).map50 == 0.5


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,1,0,0,9,9,.5\n\n1,1,0,zero,9,9,.5", r"csv:4: y must be a number, not 'zero'"),
        ("1,1,0,0,9,9,", "csv:2 has no score"),
        ("1,1,0,0,,9,.5", "csv:2 has a box that lacks a number"),
        ("1,,0,0,9,9,.5", "csv:2 has no class"),
        (",1,0,0,9,9,.5", "csv:2 has no image"),
        ("1,1,,,,,.5", "csv:2 has no bbox"),
        ("1,1,0,0,9,9,0,5", "csv:2 has more fields"),
        ('1,1,0.5,0,9,9,.5\n1,1,"1,024",0,9,9,.5', "csv:3: x must be a number"),
        ('1,1,12,0,9,9,.5\n1,1,"1,024",0,9,9,.5', "csv:3: x must be a number"),
        ('1,1,"1,500",0,9,9,.5\n1,1,"1,024",0,9,9,.5', "csv:2: x must be a number"),
        (",,,,,,\n7,1,0,0,9,9,.5", "csv:3 refers to image 7"),
    ],
)
def test_faults_name_their_line(tmp_path, rows, message):
    (path := tmp_path / "pred.csv").write_text(HEAD + rows)
    with pytest.raises(InputError, match=message):
        detscore.evaluate(ONE_CAT, path)


@pytest.mark.parametrize("row", ['"1,1,10,20,30,40,0.9,a', '1,1,10,20,30,40,0.9,"a'])
def test_a_quote_that_is_never_closed_swallows_no_rows(tmp_path, row):
    lines = [HEAD.strip() + ",note", '1,1,5,5,5,5,0.1,"b, c"', row, "1,1,10,20,30,40,0.8,d", ""]
    (tmp_path / "pred.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match=r"pred\.csv:3 is not CSV: a quote is never closed"):
        detscore.evaluate(ONE_CAT, tmp_path / "pred.csv")


def test_no_rows_score_zero_and_swapped_arguments_are_named(tmp_path):
    (path := tmp_path / "pred.csv").write_text(HEAD)
    assert detscore.evaluate(ONE_CAT, path).map50 == 0
    assert detscore.evaluate(ONE_CAT, pd.DataFrame()).map50 == 0
    with pytest.raises(InputError, match="Give the ground truth first"):
        detscore.evaluate(arrow_of(FOUND), TRUTH)


def test_further_columns_are_attributes_to_slice_by():
    shape = {"class": "cat", "bbox": [0, 0, 9, 9]}
    labels = [
        {"image_id": 2, "weather": "rain", "occluded": 1, **shape},
        {"image_id": 2, "weather": "rain", "occluded": 0, **shape, "bbox": [50, 50, 9, 9]},
        {"image_id": 1, "weather": "sun", "occluded": 0, **shape},
        {"image_id": 3, "weather": "sun"},
    ]
    truth = detscore.read_ground_truth(arrow_of(labels))
    assert dict(truth.images.attributes) == {"weather": ["sun", "rain", "sun"]}
    found = [{"image_id": key, "score": key / 10, **shape} for key in (1, 2, 3)]
    result = detscore.evaluate(truth, arrow_of(found))
    slices = detscore.diagnose(result, slice_by=["weather", "occluded"]).slices
    # In the sun, a false positive ranks above the only hit.
    assert slices["weather"]["sun"].metrics["mAP50"] == 0.5
    assert {name: each.objects for name, each in slices["occluded"].items()} == {"0": 2, "1": 1}


@pytest.mark.parametrize("extension", ["parquet", "csv.gz", "json", "json.gz", "jsonl"])
def test_shards_break_ties_by_file_name_and_row(tmp_path, extension):
    rows = FOUND if "json" in extension else rows_of(FOUND)
    for part in (2, 0, 1):
        stop = None if part == 2 else 40 * (part + 1)
        saved(tmp_path / f"part-{part}.{extension}", rows[40 * part : stop])
    (tmp_path / "_SUCCESS").touch()
    for given in (tmp_path, str(tmp_path / f"*.{extension}")):
        assert_same_figures(SCENE, (TRUTH, given))
    saved(tmp_path / f"part-3.{extension}", [rows[0], {**rows[0], "image_id": 999}])
    with pytest.raises(InputError, match=r"part-3\.\S+(\[1\]|:3) refers to image 999"):
        detscore.evaluate(TRUTH, tmp_path)


def test_coco_documents_as_shards_and_gzipped(tmp_path):
    truth, found = scene = random_scene(2, "segm")
    for part, records in enumerate((truth["annotations"][:9], truth["annotations"][9:], [])):
        saved(tmp_path / f"val-{part}.json.gz", {**truth, "annotations": records})
    assert_same_figures(scene, (tmp_path, found))
    saved(tmp_path / "train-0.json.gz", truth)
    with pytest.raises(InputError, match="holds several files"):
        detscore.evaluate(tmp_path, found)
    assert_same_figures(scene, (tmp_path / "train-0.json.gz", found))


def test_large_tables_with_gaps_and_narrow_types(tmp_path):
    """Past one piece of rows, and with images listed between the objects."""
    count = 70_000
    rng = np.random.default_rng(0)
    boxes, listed = rng.integers(1, 900, (count, 4)), rng.random(count) < 0.1
    columns = {"image_id": np.arange(count, dtype=np.uint32) // 7}
    columns["category_id"] = pa.array(np.ones(count, np.int8), mask=listed)
    for name, side, kind in zip("xywh", boxes.T, ("i2", "f4", "u2", "f8"), strict=True):
        columns[name] = pa.array(side.astype(kind), mask=listed)
    table = pa.table(columns)
    pq.write_table(table[3:], tmp_path / "gt.parquet", row_group_size=40_000)
    for given in (table[3:], tmp_path / "gt.parquet"):
        truth = detscore.read_ground_truth(given)
        np.testing.assert_array_equal(truth.boxes_xywh, boxes[3:][~listed[3:]])
        np.testing.assert_array_equal(truth.image, (np.arange(3, count) // 7)[~listed[3:]])


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_every_encoding_of_text_in_parquet(tmp_path, encoding):
    """Spark and DuckDB use the last two in version 2 of the format."""
    table = pa.table({"image": ["a", "b", "b"], "class": ["cat", "dog", "cat"]})
    table = table.append_column("bbox", pa.array([[0, 0, 9, 9]] * 3))
    settings = {"use_dictionary": ["image"], "column_encoding": {"class": encoding}}
    pq.write_table(table, tmp_path / "gt.parquet", row_group_size=2, **settings)
    result = detscore.evaluate(tmp_path / "gt.parquet", table.append_column("score", [[1, 1, 1]]))
    assert {name: each.tp for name, each in result.per_class.items()} == {"cat": 2, "dog": 1}


def test_one_long_text_among_short_ones_is_within_the_limit(tmp_path):
    notes = ["x" * 500_000, None, *["short"] * 9_998]
    table = pa.table({"image_id": range(10_000), "class": ["cat"] * 10_000, "note": notes})
    table = table.append_column("bbox", pa.array([[0, 0, 9, 9]] * 10_000))
    pq.write_table(table, tmp_path / "gt.parquet")
    assert len(detscore.read_ground_truth(tmp_path / "gt.parquet")) == 10_000


def test_partition_folders_stand_for_columns(tmp_path):
    pq.write_to_dataset(arrow_of(FOUND), tmp_path, ["category_id"])
    assert len(shard_paths(tmp_path)) == 3
    assert_same_figures(SCENE, (TRUTH, tmp_path))


@pytest.mark.parametrize("name", ["pred.json.gz", "pred.csv.gz", "pred.parquet"])
def test_cut_files_are_refused(tmp_path, name):
    path = saved(tmp_path / name, FOUND)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"damaged gzip|not a whole Parquet"):
        detscore.evaluate(TRUTH, path)


def test_decompressed_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(compressed, "FREE_BYTES", 1 << 20)
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(b"[" + b" " * (1 << 24) + b"]"))
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(HEAD.encode() + b"\n" * (1 << 24)))
    pq.write_table(pa.table({"image_id": np.zeros(1 << 20, np.int8)}), tmp_path / "a.parquet")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="limit on decompressed size"):
            detscore.evaluate(TRUTH, path)


def test_pyarrow_is_needed_only_for_tables(tmp_path):
    gt, pred = write(tmp_path / "gt.json", TRUTH), saved(tmp_path / "pred.jsonl.gz", FOUND)
    code = "import sys; sys.modules['pyarrow'] = None; from detscore.cli.main import main; main()"

    def run(found):
        command = [sys.executable, "-c", code, "eval", gt, found, "-q"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert run(pred).returncode == 0
    refused = run(saved(tmp_path / "pred.csv", rows_of(FOUND)))
    assert refused.returncode == 2
    assert refused.stderr.endswith("pip install pyarrow\n")
    assert refused.stderr.count("\n") == 1


def test_frames_with_paths_shards_with_categories_and_dask_without_a_client(tmp_path):
    import dask.dataframe as dd

    labels = pd.DataFrame({"file": ["a.jpg", "b.jpg"], "class": "cat"}).assign(x=5, y=5, w=9, h=9)
    found = labels.assign(score=0.5)
    found[:1].astype({"class": "category"}).to_parquet(tmp_path / "0.parquet")
    found[1:].to_parquet(tmp_path / "1.parquet")
    with_paths = found.assign(file=[tmp_path / name for name in found.file])
    for given in (with_paths, tmp_path, dd.from_pandas(found, npartitions=2)):
        assert detscore.evaluate(labels, given).operating_point.tp == 2


def test_a_point_beside_decimal_commas_may_part_thousands(tmp_path):
    (path := tmp_path / "pred.csv").write_text(HEAD.replace(",", ";") + "1;1;1.024;0;9;9;0,5")
    with pytest.raises(InputError, match=r"csv:2 has 1\.024, but"):
        detscore.evaluate(ONE_CAT, path)


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_shards_that_spell_their_columns_differently_lose_nothing(tmp_path, kind):
    headers = ["image class x y w h difficult", "IMAGE Label X Y Width Height Difficult"]
    rows = [["a.jpg", "cat", 5, 5, 9, 9, "no"], ["b.jpg", "cat", 5, 5, 9, 9, "no"]]
    hard = ["b.jpg", "cat", 50, 50, 9, 9, "yes"]
    for at, header in enumerate(headers):
        frame = pd.DataFrame([rows[at], hard], columns=header.split())
        getattr(frame, f"to_{kind}")(tmp_path / f"{at}.{kind}")
    found = pd.DataFrame(rows[:1], columns=headers[0].split()).assign(score=0.5)
    counts = detscore.evaluate(tmp_path, found).operating_point
    assert (counts.tp, counts.fp, counts.fn) == (1, 0, 1)


@pytest.mark.parametrize("kind", [pa.list_(pa.int16()), pa.large_list(pa.float32())])
def test_boxes_as_lists_in_several_groups(tmp_path, kind):
    cells = [[9, 9, 9, 9], [1, 2, 3, 4], None, [5, 6, 7, 8], [], [9, 9, 3, 3], [1, 2, 3]]
    classes = ["cat" if cell else None for cell in cells]
    table = pa.table({"image_id": range(7), "class": classes, "bbox": pa.array(cells, kind)})
    even = table.take([0, 1, 3, 5]).cast(
        table.schema.set(2, pa.field("bbox", pa.list_(pa.int8(), 4)))
    )
    pq.write_table(table[1:6], whole := tmp_path / "whole.parquet", row_group_size=2)
    pq.write_table(table, faulty := tmp_path / "faulty.parquet", row_group_size=4)
    for given in (table[1:6], even[1:], whole):
        boxes = detscore.read_ground_truth(given).boxes_xywh.tolist()
        assert boxes == [[1, 2, 3, 4], [5, 6, 7, 8], [9, 9, 3, 3]]
    for given in (table, faulty):
        with pytest.raises(InputError, match=r"\[6\]: bbox must be 4 numbers"):
            detscore.read_ground_truth(given)


def test_categories_that_no_row_uses_are_no_images_or_classes():
    names = pd.Categorical(["b"], categories=["a", "b", "c"])
    truth = detscore.read_ground_truth(
        pd.DataFrame({"file": names, "class": names, "bbox": [[0, 0, 9, 9]]})
    )
    assert (list(truth.images.keys), list(truth.classes.names)) == (["b"], ["b"])


def test_stored_shards_in_different_units_are_refused(tmp_path):
    table = pa.table({"image_id": [1], "class": [1], "xyxy": [[0, 0, 1, 1]]})
    for at, normalised in enumerate((False, True)):
        facts = {"detscore": json.dumps({"format_version": 1, "normalised": normalised})}
        pq.write_table(table.replace_schema_metadata(facts), tmp_path / f"{at}.parquet")
    with pytest.raises(InputError, match="in pixels and others are normalised"):
        detscore.read_ground_truth(tmp_path)


def test_the_first_faulty_row_is_named_though_a_later_shard_is_larger(tmp_path):
    cells = [[1, 2, 3] if row in (1, 5) else [1, 2, 3, 4] for row in range(8)]
    table = pa.table({"image_id": range(8), "class": ["cat"] * 8, "bbox": cells})
    pq.write_table(table[:2], tmp_path / "a.parquet")
    pq.write_table(table[2:], tmp_path / "b.parquet")
    with pytest.raises(InputError, match=r"a\.parquet\[1\]: bbox must be 4 numbers"):
        detscore.read_ground_truth(tmp_path)


def test_a_class_id_with_odd_spaces_keeps_its_name():
    rows = {"category_id": ["z", "x  y"], "category_name": ["dog", "cat"], "image_id": [1, 1]}
    truth = detscore.read_ground_truth(pa.table({**rows, "bbox": [[1, 2, 3, 4]] * 2}))
    assert [truth.classes.names[label] for label in truth.label] == ["dog", "cat"]
