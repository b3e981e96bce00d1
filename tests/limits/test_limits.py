"""Each limit refuses quickly and by name, and large input within the limits is cheap."""

import base64
import gzip
import io
import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from support.processes import capped, capped_eval, needs_linux, refusal
from support.scenes import box, truth_of, write

pytestmark = needs_linux

SQUARE = [0, 0, 10, 10]
TRIANGLE = [[0, 0, 9, 0, 9, 9]]
NESTED_ENTITIES = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10 if n else 0}">' for n in range(10))
QUICK = {"megabytes": 400, "seconds": 5}


@pytest.fixture
def truth(tmp_path):
    return write(tmp_path / "gt.json", truth_of([box(1, 1, SQUARE, segmentation=TRIANGLE)]))


@pytest.fixture
def found(tmp_path):
    return write(tmp_path / "found.json", [box(1, 1, SQUARE, score=1)])


def score(process):
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)["metrics"]["mAP50"]


def test_nesting_in_json(truth, tmp_path):
    (tmp_path / "deep.json").write_text('[{"image_id": 1, "more": ' + "[" * 5_000_000)
    assert "limit of 200 levels" in refusal(capped_eval(truth, tmp_path / "deep.json", **QUICK))


def test_the_size_of_a_value(truth):
    endless = """import os; os.write(1, b'{"info": "')\nwhile True: os.write(1, b'x' * (1 << 20))"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", endless], **pipes) as writer:
        process = capped_eval(truth, "/dev/stdin", stdin=writer.stdout, megabytes=2500)
    assert "limit of 512 MB" in refusal(process)


@pytest.mark.parametrize(
    ("size", "shape", "limit"),
    [
        ([180, 240], {"bbox": [0, 0, 1e200, 1]}, "limit of 1e+150"),
        ([1, 1 << 40], {"segmentation": TRIANGLE}, "limit of 1,048,576 pixels a side"),
        ([99_999, 99_999], {"segmentation": TRIANGLE}, "4,294,967,295 in all"),
        ([2**30] * 2, {"segmentation": {"size": [2**30] * 2, "counts": [2**60]}}, "pixels a side"),
        ([180, 240], {"segmentation": [[0, 0, 1e12, 0, 9, 9]]}, "limit of 100,000,000"),
        ([99, 1 << 20], {"segmentation": [[0, 0, 1e6, 50] * 9999]}, "limit of 16,777,216 times"),
    ],
    ids=["box", "mask side", "mask pixels", "runs", "polygon extent", "polygon crossings"],
)
def test_shapes(tmp_path, size, shape, limit):
    labels = truth_of([box(1, 1, SQUARE, segmentation=TRIANGLE)])
    labels["images"][0].update(height=size[0], width=size[1])
    found = write(tmp_path / "found.json", [{**box(1, 1, SQUARE, score=1), **shape}])
    assert limit in refusal(capped_eval(write(tmp_path / "gt.json", labels), found, **QUICK))


@pytest.mark.parametrize(
    ("option", "value", "limit"),
    [
        ("--iou", "0:1:1e-15", "limit of 1,001"),
        ("--size-ranges", ",".join(f"s{n}=0:{n}" for n in range(33)), "limit of 32"),
    ],
    ids=["thresholds", "size ranges"],
)
def test_options(truth, found, option, value, limit):
    assert limit in refusal(capped_eval(truth, found, option, value, **QUICK))


def many_classes(tmp_path):
    return write(tmp_path / "many.json", truth_of([box(1, 1, SQUARE)], classes=range(40_000)))


def test_classes_times_thresholds(tmp_path, found):
    process = capped_eval(many_classes(tmp_path), found, "--iou", "0:1:0.001", **QUICK)
    assert "more curves than the limit of 16,777,216" in refusal(process)


def test_whole_curves(tmp_path, found):
    script = "import sys, detscore; r = detscore.evaluate(*sys.argv[1:]); print(r.map50); r.curves"
    process = capped([sys.executable, "-c", script, many_classes(tmp_path), found])
    assert float(process.stdout) == pytest.approx(1)
    assert "more curves than the limit of 4,194,304" in process.stderr


def test_whole_curves_on_a_cluster(tmp_path):
    """The caps hold for the worker's process too."""
    found = repeated_row(tmp_path / "found.parquet", 1, 1)
    process = capped_eval(many_classes(tmp_path), found, "--workers", "1", megabytes=2000)
    assert "more curves than the limit of 4,194,304" in refusal(process)


@pytest.mark.parametrize(
    ("entities", "limit"),
    [
        ('<!ENTITY e9 "at">', "entity '&e9;'. As a limit"),
        ('<!ENTITY e9 SYSTEM "beside.txt">', "entity '&e9;'. As a limit"),
        (NESTED_ENTITIES, "entity"),
    ],
    ids=["plain", "external", "nested"],
)
def test_xml_entities(tmp_path, found, entities, limit):
    (tmp_path / "beside.txt").write_text("at")
    corners = "<xmin>0</xmin><ymin>0</ymin><xmax>9</xmax><ymax>9</ymax>"
    (tmp_path / "1.xml").write_text(
        f"<!DOCTYPE annotation [{entities}]><annotation><filename>1.jpg</filename>"
        f"<object><name>c&e9;</name><bndbox>{corners}</bndbox></object></annotation>"
    )
    assert limit in refusal(capped_eval(tmp_path / "1.xml", found, **QUICK))


def test_an_entity_that_is_not_defined(tmp_path, found):
    (tmp_path / "cvat.xml").write_text('<annotations>\n<image name="a&nbsp;b"/></annotations>')
    message = refusal(capped_eval(tmp_path / "cvat.xml", found, **QUICK))
    assert "cvat.xml:2 is not valid XML: Entity 'nbsp'" in message


def test_entities_in_an_attribute(tmp_path, found):
    (tmp_path / "cvat.xml").write_text(
        f'<!DOCTYPE annotations [{NESTED_ENTITIES}]><annotations><image name="&e9;"/></annotations>'
    )
    assert "entity" in refusal(capped_eval(tmp_path / "cvat.xml", found, **QUICK))


@pytest.mark.parametrize(
    "inside", ["<a>" * 1_000_000, f"<a>{'x' * 11_000_000}</a>"], ids=["nesting", "one text"]
)
def test_xml(tmp_path, found, inside):
    (tmp_path / "1.xml").write_text(f"<annotation>{inside}</annotation>")
    assert "past a limit on XML" in refusal(capped_eval(tmp_path / "1.xml", found, **QUICK))


def test_yaml_aliases(tmp_path, found):
    levels = [f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 60)]
    lines = ["a0: &a0 x", *levels, "names: [cat]", "kpt_shape: *a59", "val: *a59"]
    (tmp_path / "data.yaml").write_text("\n".join(lines))
    process = capped_eval(tmp_path / "data.yaml", found, **QUICK)
    assert "limit of 10,000,000 characters of YAML" in refusal(process)


def test_decompressed_size(truth, tmp_path):
    """Ten gigabytes of text, in ten megabytes."""
    text = gzip.compress(b"x" * 10_000_000)
    (tmp_path / "found.json.gz").write_bytes(gzip.compress(b'{"info": "') + text * 1000)
    process = capped_eval(truth, tmp_path / "found.json.gz", megabytes=2000, seconds=10)
    assert "limit on decompressed size" in refusal(process)


def repeated_row(path, rows, groups, **more):
    """Equal values take next to no room in Parquet."""
    row = {"image_id": 1, "category_id": 1, "score": 1.0, **dict.fromkeys("xywh", 9.0), **more}
    table = pa.table({name: pa.repeat(value, rows) for name, value in row.items()})
    with pq.ParquetWriter(path, table.schema, data_page_size=1 << 30, compression="zstd") as writer:
        for _ in range(groups):
            writer.write_table(table)
    return path


@pytest.mark.parametrize(
    ("rows", "groups", "more"),
    [(1 << 20, 12, {}), (1, 60, {"keypoints": [1.0] * (1 << 20)})],
    ids=["rows", "lists"],
)
def test_the_decompressed_size_of_parquet(truth, tmp_path, rows, groups, more):
    found = repeated_row(tmp_path / "found.parquet", rows, groups, **more)
    assert "limit on decompressed size" in refusal(capped_eval(truth, found, **QUICK))


@pytest.mark.parametrize("form", ["text", "bytes", "struct", "category", "delta"])
def test_a_long_text_that_parquet_stores_once(truth, tmp_path, form):
    """10 GB in all, or 1 GB where the test itself has to spell out every row."""
    rows = 10_000 if form == "delta" else 100_000
    text = b"x" * 100_000 if form == "bytes" else "x" * 100_000
    cells = pa.DictionaryArray.from_arrays(pa.repeat(0, rows), [text])
    settings = {"store_schema": form == "category", "write_statistics": False}
    if form == "struct":
        cells = pa.StructArray.from_arrays([cells], ["counts"])
    if form == "delta":
        cells = pa.chunked_array([pa.repeat(text, 100)] * (rows // 100))
        settings |= {"use_dictionary": False, "column_encoding": {"counts": "DELTA_BYTE_ARRAY"}}
    table = pa.table({name: pa.repeat(1, rows) for name in ("image_id", "category_id", "score")})
    table = table.append_column("counts" if form == "delta" else "segmentation", cells)
    pq.write_table(table, found := tmp_path / "found.parquet", **settings)
    assert "limit on decompressed size" in refusal(capped_eval(truth, found, **QUICK))


def test_the_pixels_of_a_picture(tmp_path, found):
    picture = io.BytesIO()
    Image.new("1", (14_000, 14_000)).save(picture, "PNG")
    mask = base64.b64encode(picture.getvalue()).decode()
    shape = {"label": "cat", "shape_type": "mask", "points": [[0, 0], [9, 9]], "mask": mask}
    labels = {"shapes": [shape], "imagePath": "1.jpg", "imageWidth": 10, "imageHeight": 10}
    process = capped_eval(write(tmp_path / "1.json", labels), found, **QUICK)
    assert "limit of 178956970 pixels" in refusal(process)


def test_huge_ids_cost_no_memory(tmp_path):
    image, label = 2**63 - 1, 10**30
    labels = truth_of([box(image, label, SQUARE, id=2**62)], images=[0, image])
    labels["categories"][0]["id"] = label
    found = write(tmp_path / "found.json", [box(image, label, SQUARE, score=1)])
    process = capped_eval(write(tmp_path / "gt.json", labels), found, "--json", **QUICK)
    assert score(process) == pytest.approx(1)


def one_full_image(tmp_path, pitch):
    """50,000 objects on a grid, and a prediction on every one. All pairs would take 20 GB."""
    boxes = [[pitch * (n % 250), pitch * (n // 250), 10, 10] for n in range(50_000)]
    found = [box(1, 1, each, score=n / 50_000) for n, each in enumerate(boxes)]
    labels = truth_of([box(1, 1, each) for each in boxes])
    return write(tmp_path / "gt.json", labels), write(tmp_path / "found.json", found)


def test_50_000_objects_in_one_image(tmp_path):
    assert score(capped_eval(*one_full_image(tmp_path, 3), "--json", **QUICK)) == pytest.approx(1)


def test_50_000_objects_that_all_overlap(tmp_path):
    process = capped_eval(*one_full_image(tmp_path, 0.001), seconds=5)
    assert "Image 1 has more pairs" in refusal(process)
    assert "limit of 16,777,216" in process.stderr
