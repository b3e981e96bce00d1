"""Shards that disagree with each other get the number, or the refusal, that one machine gives."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from detscore import InputError, evaluate
from support.scenes import box, truth_of

SQUARE = [0, 0, 90, 0, 90, 90, 0, 90]
TRUTH = truth_of(
    [box(key, key, [0, 0, 90, 90], segmentation=[SQUARE]) for key in (1, 2)], (1, 2), ("cat", "dog")
)
PIXELS = {"xmin": 0.0, "ymin": 0.0, "w": 90.0, "h": 90.0}
SHARES = {**PIXELS, "w": 0.375, "h": 0.5}
OPEN_LAYOUT = {"x": 0.0, "y": 0.0, "w": 0.375, "h": 0.5}


def rows(count, shape=PIXELS, **more):
    return [
        {"image_id": 1 + n % 2, "category_id": 1 + n % 2, "score": n / 99, **shape, **more}
        for n in range(count)
    ]


def outcome(folder, **options):
    try:
        result = evaluate(TRUTH, folder, **options)
    except InputError as error:
        return str(error)
    return result.to_json()


def outcome_of_both(client, folder, shards, **options):
    for number, shard in enumerate(shards):
        pq.write_table(pa.Table.from_pylist(shard), folder / f"part-{number}.parquet")
    alone = outcome(folder, **options)
    assert outcome(folder, client=client, **options) == alone
    return alone


SCORED = {
    "a shard of tiny boxes": [rows(2, SHARES), rows(6)],
    "a shard of pixels": [rows(6, SHARES), rows(2)],
    "tiny boxes that fill most shards": [*[rows(2, SHARES) + rows(1)] * 3, rows(4)],
    "tiny boxes by x and y": [rows(2, OPEN_LAYOUT), rows(6, {**OPEN_LAYOUT, "w": 90.0, "h": 90.0})],
    "an empty shard without columns": [[], rows(2)],
    "integers and floats": [rows(2, dict.fromkeys(PIXELS, 9)), rows(2)],
    "names in a later shard only": [rows(1), rows(1, category_id=2, category_name="cat")[:1]],
    "a file name in a later shard only": [
        rows(1, image_id=7),
        rows(1, image_id=7, file="img_1.jpg"),
    ],
    "one name for two ids": [rows(1, name="cat"), rows(2, name="cat")[1:]],
}
REFUSED = {
    "do not fit": [rows(2), rows(2, image_id="1")],
    "may be a box's centre": [rows(6, OPEN_LAYOUT), rows(2, {**OPEN_LAYOUT, "w": 90.0})],
    "box that lacks a number": [rows(2), rows(2, {"x1": 0, "y1": 0, "x2": 90, "y2": 90})],
    "[0] gives its image another file": [rows(3, file="a.jpg")[::2], rows(3, file="b.jpg")[::2]],
    "[0] gives its image another size": [rows(4, image_width=n, image_height=9) for n in (8, 9)],
    "[0] gives its class another name": [rows(1, name="cat"), rows(1, name="dog")],
    "not one polygon": [
        rows(6, SHARES, segmentation=[[0, 0, 1, 0, 1, 1]]),
        rows(2, segmentation=[SQUARE, SQUARE]),
    ],
}


@pytest.mark.parametrize("name", SCORED)
def test_the_same_number(client, tmp_path, name):
    assert outcome_of_both(client, tmp_path, SCORED[name])["metrics"]["mAP50"] > 0


@pytest.mark.parametrize("problem", REFUSED)
def test_the_same_refusal(client, tmp_path, problem):
    assert problem in outcome_of_both(client, tmp_path, REFUSED[problem])


@pytest.mark.parametrize(
    "kind", [pa.string_view(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())], ids=str
)
def test_names_of_any_type_in_folders_that_stand_for_a_column(client, tmp_path, kind):
    for label, name in ((1, "cat"), (2, "dog")):
        table = pa.Table.from_pylist(rows(4)).drop_columns("category_id")
        table = table.append_column("class_name", [pa.array([name] * 4, kind)])
        tags = pa.array([{"tag": name}] * 4, pa.struct({"tag": kind}))
        table = table.append_column("tags", [tags])
        (folder := tmp_path / f"category_id={label}").mkdir()
        try:
            pq.write_table(table, folder / "part.parquet")
        except pa.ArrowNotImplementedError:
            pytest.skip("this PyArrow cannot write the type")
    figures = outcome(tmp_path, client=client)
    assert figures == outcome(tmp_path)
    assert list(figures["per_class"]) == ["cat", "dog"]


def test_polygons_that_are_oriented_boxes_in_one_shard_only(client, tmp_path):
    pentagon = rows(1, segmentation=[[*SQUARE, 0, 45]])
    shards = [rows(2, segmentation=[SQUARE]), rows(99, segmentation=[SQUARE]) + pentagon]
    assert "holds no oriented boxes" in outcome_of_both(client, tmp_path, shards, task="obb")
