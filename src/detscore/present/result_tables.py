"""A result as tables: a row for each class, for each image, or for each prediction and miss."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from detscore.formats.writers.flat_table import values_array
from detscore.present.json_output import counts_json
from detscore.scoring.counting import Counts
from detscore.scoring.matches import FP, OUTCOMES, TP
from detscore.scoring.scores import Scores
from detscore.tables.arrays import Ints
from detscore.tables.catalogs import Images

BOX_COLUMNS = ("xmin", "ymin", "width", "height")


def per_class(scores: Scores) -> pa.Table:
    rows = [
        {"class": name, "objects": each.objects, **each.metrics, **counts_json(each)}
        for name, each in scores.per_class.items()
    ]
    return _table(_columns(rows))


def per_image(scores: Scores) -> pa.Table:
    """The counts are those at the operating point, and add up to its."""
    matches, images = scores.matches, scores.truth.images
    image, confident = matches.predictions.image, matches.score >= scores.operating_point.conf

    def count(rows: Ints) -> list[int]:
        counts: list[int] = np.bincount(rows, minlength=len(images))[shown].tolist()
        return counts

    chosen = scores.selection.images
    shown = np.arange(len(images)) if chosen is None else np.flatnonzero(chosen)
    objects = count(np.append(image[matches.code == TP], matches.missed.image))
    tp, fp = (count(image[confident & (matches.code == code)]) for code in (TP, FP))
    rows = [
        counts_json(Counts(found, false, total - found))
        for found, false, total in zip(tp, fp, objects, strict=True)
    ]
    totals = {"objects": objects, "predictions": count(image)}
    return _table(_image_columns(images, shown) | totals | _columns(rows))


def per_match(scores: Scores) -> pa.Table:
    """Every prediction, whatever its score, and then every object that none found."""
    matches = scores.matches
    found, missed, truth = matches.predictions, matches.missed, matches.truth
    gap = np.full(len(missed), np.nan)
    records = np.append(np.append(truth.records, [-1])[matches.partner], missed.records)
    used, places = np.unique(records, return_inverse=True)
    keys = [None if record < 0 else truth.source.key(record) for record in used.tolist()]
    label_boxes = np.vstack([truth.boxes_xywh, np.full(4, np.nan)])[matches.partner]
    boxes = np.vstack([found.boxes_xywh, np.tile(gap[:, None], 4)])
    outcome = np.append(matches.code, np.full(len(missed), len(OUTCOMES)))
    index = np.append(found.records, np.full(len(missed), -1))
    return _table(
        {
            **_image_columns(truth.images, np.append(found.image, missed.image)),
            "class": values_array(truth.classes.names).take(np.append(found.label, missed.label)),
            "outcome": pa.array([*OUTCOMES.tolist(), "fn"]).take(outcome),
            "score": np.append(found.score, gap),
            "iou": np.append(matches.overlap, gap),
            "prediction": pa.array(index, mask=index < 0),
            **dict(zip(BOX_COLUMNS, boxes.T, strict=True)),
            "label": values_array(keys).take(places),
            **{
                f"label_{name}": column
                for name, column in zip(
                    BOX_COLUMNS, np.vstack([label_boxes, missed.boxes_xywh]).T, strict=True
                )
            },
        }
    )


def _image_columns(images: Images, rows: Any) -> dict[str, Any]:
    columns = {"image_id": images.keys, "file_name": images.file_names}
    if not any(images.file_names):
        del columns["file_name"]
    return {name: values_array(values).take(rows) for name, values in columns.items()}


def _columns(rows: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    return {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}


def _table(columns: dict[str, Any]) -> pa.Table:
    """With null for what is undefined."""
    return pa.table(
        {
            name: each if isinstance(each, pa.Array) else pa.array(each, from_pandas=True)
            for name, each in columns.items()
        }
    )
