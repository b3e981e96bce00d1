"""A table's rows as COCO records, made a column at a time for msgspec to encode."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

from detscore.kernels.views import POLYGONS, RUN_LIST, RUN_STRING
from detscore.tables.arrays import Ints, Longs
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged

ROWS_PER_PIECE = 1 << 11
"""Few enough that their Python values stay in the cache."""

JSON = msgspec.json.Encoder(enc_hook=lambda value: getattr(value, "tolist", value.__str__)())


class RunLengths(msgspec.Struct, gc=False):
    size: tuple[int, int]
    counts: str | list[int]


def pieces(count: int) -> Iterator[slice]:
    return (slice(first, first + ROWS_PER_PIECE) for first in range(0, count, ROWS_PER_PIECE))


def picked(values: Sequence[Any], codes: Ints | Longs) -> list[Any]:
    return list(map(values.__getitem__, codes.tolist()))


def tuples_of(rows: np.ndarray[Any, Any]) -> Iterator[tuple[Any, ...]]:
    """Unlike lists, each is freed for the next one's use."""
    return zip(*rows.T.tolist(), strict=True)


def lists_of(rows: Ragged) -> Iterator[list[Any]]:
    return _cut(rows.packed().tolist(), rows.lengths)


def _cut(whole: Any, lengths: Longs) -> Iterator[Any]:
    stops = lengths.cumsum()
    return map(whole.__getitem__, map(slice, (stops - lengths).tolist(), stops.tolist()))


def polygons_of(masks: Masks) -> tuple[Ragged, Longs]:
    """Every polygon's numbers, mask after mask, and how many polygons each mask has."""
    numbers = masks.numbers.only(masks.forms == POLYGONS)
    rows, heads = np.arange(len(masks)), numbers.starts
    found = [(rows[:0], heads[:0])]
    # Each round takes the next polygon of every mask that has one. Its head is its length.
    while (remains := heads < numbers.stops[rows]).any():
        rows, heads = rows[remains], heads[remains]
        found.append((rows, heads))
        heads = heads + 1 + numbers.values[heads].astype(np.int64)
    rows, heads = map(np.concatenate, zip(*found, strict=True))
    heads = heads[rows.argsort(kind="stable")]
    polygons = Ragged(numbers.values, heads + 1, heads + 1 + numbers.values[heads])
    return polygons, np.bincount(rows, minlength=len(masks))


def segmentations(masks: Masks) -> list[Any]:
    """A row without a mask has a list of no polygons."""
    polygons, counts = polygons_of(masks)
    values = np.fromiter(_cut(list(lists_of(polygons)), counts), object)
    strings = masks.characters[masks.forms == RUN_STRING]
    runs = masks.numbers[masks.forms == RUN_LIST]
    for form, counted in (
        (RUN_STRING, _cut(strings.packed().tobytes().decode("latin-1"), strings.lengths)),
        (RUN_LIST, _cut(runs.packed().astype(np.int64).tolist(), runs.lengths)),
    ):
        rows = masks.forms == form
        values[rows] = np.fromiter(map(RunLengths, tuples_of(masks.sizes[rows]), counted), object)
    return list(values)


def coco_records(table: GroundTruth | Predictions, more: Mapping[str, Iterable[Any]]) -> list[Any]:
    """Results or annotations, with `more` fields. Oriented boxes go under `poly`."""
    columns: dict[str, Iterable[Any]] = {
        "image_id": picked(table.images.keys, table.image),
        "category_id": picked(table.classes.ids, table.label),
        "bbox": tuples_of(table.boxes_xywh),
    }
    if isinstance(table, Predictions):
        columns["score"] = table.score.tolist()
    else:
        columns["iscrowd"] = table.crowd.astype(int).tolist()
    if table.masks:
        columns["segmentation"] = segmentations(table.masks)
    if table.keypoints:
        columns["keypoints"] = lists_of(table.keypoints)
    if table.corners is not None:
        columns["poly"] = tuples_of(table.corners.reshape(-1, 8))
    return records_of(columns | {name: more[name] for name in more if name not in columns})


def records_of(columns: Mapping[str, Iterable[Any]]) -> list[Any]:
    """JSON objects, which leave out a field that is None."""
    if (record := _record_type(*columns)) is not None:
        return list(map(record, *columns.values()))
    return [
        {name: value for name, value in zip(columns, row, strict=True) if value is not None}
        for row in zip(*columns.values(), strict=True)
    ]


@lru_cache(maxsize=8)
def _record_type(*names: str) -> Any:
    """None if a name needs an escape in JSON, which msgspec does not allow a field."""
    titles = {f"field_{at}": name for at, name in enumerate(names)}
    fields = [(field, object, None) for field in titles]
    try:
        return msgspec.defstruct("Record", fields, rename=titles, omit_defaults=True, gc=False)
    except (TypeError, ValueError):
        return None
