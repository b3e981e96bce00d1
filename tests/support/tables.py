"""COCO scenes as rows of a table."""

import csv

import numpy as np
import pyarrow as pa

import detscore


def rows_of(records, truth=None):
    """With `truth`, the images that have no record get a row too."""
    rows = [
        {name: value for name, value in record.items() if name != "bbox"}
        | dict(zip("xywh", record.get("bbox", ()), strict=False))
        for record in records
    ]
    used = {row["image_id"] for row in rows}
    listed = truth["images"] if truth else ()
    return rows + [{"image_id": each["id"]} for each in listed if each["id"] not in used]


def titles_of(rows):
    return list({name: None for row in rows for name in row})


def arrow_of(rows):
    return pa.table({name: [row.get(name) for row in rows] for name in titles_of(rows)})


def write_csv(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, titles_of(rows), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def assert_same_figures(first, second, names=None, tolerance=0, **options):
    """Each is a result, or labels and predictions."""
    first, second = (
        detscore.evaluate(*each, **options) if isinstance(each, tuple) else each
        for each in (first, second)
    )
    assert first.task == second.task
    assert first.map50 > 0
    names = names or list(first.metrics)
    figures = ([each.metrics[name] for name in names] for each in (first, second))
    np.testing.assert_allclose(*figures, rtol=0, atol=tolerance or 1e-15)
