"""The fields that COCO records may have, and what each must hold."""

from collections.abc import Collection
from enum import Enum

from detscore.kernels import views


class Kind(Enum):
    """What the scanner reads it as, and how a message describes it."""

    NUMBER = views.NUMBER, "a number"
    BOX = views.BOX, "four numbers: x, y, width, height"
    NUMBERS = views.NUMBERS, "a list of numbers"
    LABEL = views.TOKEN, "an integer or a string"
    TEXT = views.TOKEN, "any value"
    MASK = views.MASK, "a list of polygons, or run lengths with `size` and `counts`"

    def __init__(self, scanned_as: int, description: str) -> None:
        self.scanned_as = scanned_as
        self.description = description


class Schema:
    """`skipped` fields are stored only where records lack a box, which must then be derived.

    `bulky` lists of numbers are stored in fixed point, if that holds them exactly. With
    `keep_others`, the fields that it does not name are kept as the records' `others`.
    """

    def __init__(
        self,
        kinds: dict[str, Kind],
        *,
        skipped: Collection[str] = (),
        bulky: Collection[str] = (),
        keep_others: bool = True,
    ) -> None:
        self.bulky = bulky
        self.kinds = kinds
        self.names = list(kinds)
        self.keep_others = keep_others
        self.bits = {name: 1 << field for field, name in enumerate(kinds)}
        self.everything = sum(self.bits.values())
        self.wanted = self.everything - sum(self.bits[name] for name in skipped)


OTHERS = ""
"""Stands for all the fields that a schema does not name."""

SHAPE_FIELDS = {"masks": "segmentation", "keypoints": "keypoints"}
RESULT_FIELDS = {
    "image_id": Kind.LABEL,
    "category_id": Kind.LABEL,
    "bbox": Kind.BOX,
    "score": Kind.NUMBER,
    "segmentation": Kind.MASK,
    "keypoints": Kind.NUMBERS,
}
ANNOTATION_FIELDS = {
    **RESULT_FIELDS,
    "id": Kind.TEXT,
    **dict.fromkeys(("area", "iscrowd", "ignore", "num_keypoints"), Kind.NUMBER),
}
RECORD_KEYS = frozenset(RESULT_FIELDS) - {"keypoints"}
"""A top-level object with one of these is a line of JSON Lines, not a document."""

FEDERATED_FIELDS = {"neg_category_ids": "verified", "not_exhaustive_category_ids": "incomplete"}
"""LVIS' lists of classes for each image, with the field of `GroundTruth` that each becomes."""
IMAGES = Schema(
    {
        "id": Kind.LABEL,
        "file_name": Kind.TEXT,
        "width": Kind.NUMBER,
        "height": Kind.NUMBER,
        **dict.fromkeys(FEDERATED_FIELDS, Kind.NUMBERS),
    }
)


def annotation_schema(shapes: Collection[str]) -> Schema:
    return Schema({**ANNOTATION_FIELDS, "difficult": Kind.NUMBER}, skipped=_skipped(shapes))


def result_schema(shapes: Collection[str]) -> Schema:
    """Ultralytics adds `file_name`, and gives oriented boxes as `poly` and `rbox`."""
    names = dict.fromkeys(("file_name", "category_name"), Kind.LABEL)
    kinds = {**RESULT_FIELDS, **names, "poly": Kind.NUMBERS, "rbox": Kind.NUMBERS}
    return Schema(kinds, skipped=_skipped(shapes), bulky=["keypoints"], keep_others=False)


def _skipped(shapes: Collection[str]) -> list[str]:
    return [field for shape, field in SHAPE_FIELDS.items() if shape not in shapes]
