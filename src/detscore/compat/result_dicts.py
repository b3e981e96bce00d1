"""Results as dicts, with the areas and boxes that loading gives them."""

from typing import Any

import numpy as np

from detscore.compat import mask
from detscore.compat.dataset import Record
from detscore.formats.coco.extras import JsonExtras
from detscore.formats.coco.records import Records
from detscore.formats.coco.schema import RESULT_FIELDS
from detscore.formats.joining.labels import Labels
from detscore.kernels.views import RUN_STRING
from detscore.tables.errors import InputError
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged


def says_it_all(records: Records) -> bool:
    """Whether `dicts_of` can make the list again, so that its text need not be kept."""
    masks = records.columns.get("segmentation")
    return (
        not records.source.section
        and all(map(records.all_have, ("image_id", "category_id", *records.columns)))
        and (masks is None or bool((masks.forms == RUN_STRING).all()))
    )


def dicts_of(records: Records) -> list[Record]:
    results: list[Any] = [{} for _ in range(len(records))]
    for name in filter(records.columns.__contains__, RESULT_FIELDS):
        for result, value in zip(results, _values(records, name), strict=True):
            result[name] = value
    if isinstance(records.others, JsonExtras) and records.others.members.values.size:
        for result, others in zip(results, records.others.records(), strict=True):
            result.update(others)
    return results


def _values(records: Records, name: str) -> Any:
    column = records.columns[name]
    if isinstance(column, Labels):
        codes, keys = records.labels(name)
        return map(keys.__getitem__, codes.tolist())
    if isinstance(column, Masks):
        strings = _rows(column.characters, column.characters.values.tobytes().decode("latin-1"))
        sizes = column.sizes.tolist()
        return [{"size": size, "counts": text} for size, text in zip(sizes, strings, strict=True)]
    if isinstance(column, Ragged):
        return _rows(column, column.values.tolist())
    # Boxes that were written as integers may be used as indices.
    are_integers = name == "bbox" and ((column == column.round()) & (abs(column) < 2**53)).all()
    return (column.astype(np.int64) if are_integers else column).tolist()


def _rows(column: Ragged, values: Any) -> Any:
    return map(values.__getitem__, map(slice, column.starts.tolist(), column.stops.tolist()))


def complete(results: list[Record], truth: Any) -> None:
    """Gives each its area, from the first of box, mask and keypoints that the first result has."""
    first = results[0] if results else {}
    field = next((name for name in COMPLETERS if _has(first, name)), None)
    if field is None:
        return
    for row, result in enumerate(results):
        if not _has(result, field):
            raise InputError(f"results[{row}] has no {field}, though results[0] has.")
    COMPLETERS[field](results, truth)


def _has(result: Record, field: str) -> bool:
    return result.get(field) is not None and len(result[field]) > 0


def _complete_boxes(results: list[Record], truth: Any) -> None:
    for result in results:
        box = result["bbox"]
        if "segmentation" not in result:
            result["segmentation"] = [mask.outline(box[0], box[1], box[2], box[3])]
        result["area"], result["iscrowd"] = box[2] * box[3], 0


def _complete_masks(results: list[Record], truth: Any) -> None:
    def rle(result: Record) -> Any:
        if isinstance(result["segmentation"], dict):
            return result["segmentation"]
        image = truth.imgs[result["image_id"]]
        return mask.segmToRle(result["segmentation"], image["width"], image["height"])

    masks = list(map(rle, results))
    for result, area, box in zip(results, mask.area(masks), mask.toBbox(masks), strict=True):
        if not _has(result, "bbox"):
            result["bbox"] = box
        result["area"], result["iscrowd"] = area, 0


def _complete_poses(results: list[Record], truth: Any) -> None:
    for result in results:
        xs, ys = result["keypoints"][0::3], result["keypoints"][1::3]
        width, height = max(xs) - min(xs), max(ys) - min(ys)
        result["area"], result["bbox"] = width * height, [min(xs), min(ys), width, height]


COMPLETERS = {
    "bbox": _complete_boxes,
    "segmentation": _complete_masks,
    "keypoints": _complete_poses,
}
