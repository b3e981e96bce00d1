"""A table's rows as COCO records."""

from typing import Any

from detscore.kernels.views import POLYGONS, RUN_STRING
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.masks import Masks


def coco_records(table: GroundTruth | Predictions) -> list[dict[str, Any]]:
    """Results, or annotations without ids. Oriented boxes go under `poly`."""
    rows = range(len(table))
    columns: dict[str, list[Any]] = {
        "image_id": [table.images.keys[image] for image in table.image.tolist()],
        "category_id": [table.classes.ids[label] for label in table.label.tolist()],
        "bbox": table.boxes_xywh.tolist(),
    }
    if isinstance(table, Predictions):
        columns["score"] = table.score.tolist()
    else:
        columns["iscrowd"] = table.crowd.astype(int).tolist()
    if table.masks:
        columns["segmentation"] = [segmentation_of(table.masks, row) for row in rows]
    if table.keypoints:
        columns["keypoints"] = [table.keypoints.row(row).tolist() for row in rows]
    if table.corners is not None:
        columns["poly"] = table.corners.reshape(-1, 8).tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def segmentation_of(masks: Masks, row: int) -> Any:
    size, numbers = masks.sizes[row].tolist(), masks.numbers.row(row)
    if masks.forms[row] == RUN_STRING:
        return {"size": size, "counts": masks.characters.row(row).tobytes().decode("latin-1")}
    if masks.forms[row] > POLYGONS:
        return {"size": size, "counts": numbers.astype(int).tolist()}
    return polygons_of(masks, row)


def polygons_of(masks: Masks, row: int) -> list[list[float]]:
    numbers, polygons = masks.numbers.row(row), []
    while len(numbers):
        stop = int(numbers[0]) + 1
        polygons.append(numbers[1:stop].tolist())
        numbers = numbers[stop:]
    return polygons
