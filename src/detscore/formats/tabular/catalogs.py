"""The images and the classes that a table's rows name."""

from typing import Any

import numpy as np

from detscore.formats.joining.file_names import is_picture
from detscore.formats.joining.labels import Labels
from detscore.formats.tabular.roles import (
    plain,
)
from detscore.formats.tabular.sheet import Sheet
from detscore.tables.arrays import Floats
from detscore.tables.catalogs import Images, Key


def images_in(sheet: Sheet) -> tuple[Images, Labels]:
    """All that the rows name, with or without shapes, and each row's."""
    role = "image_id" if "image_id" in sheet.roles else "file_name"
    image = sheet.labels(role)
    has_names = str in map(type, image.values)
    names = [key for key in image.values if isinstance(key, str)] if has_names else []
    is_id = plain(sheet.roles[role]).endswith("id") and not any(map(is_picture, names))
    file_names = _one_for_each(sheet, image, "file_name", "image")
    if "file_name" in sheet.roles:
        file_names = [None if name is None else str(name) for name in file_names]
    sizes = _sizes(sheet, image)
    has_ids = sheet.stored.get("image_ids", role == "image_id" and (is_id or not names))
    return Images(image.values, file_names, sizes, has_ids=bool(has_ids)), image


def _sizes(sheet: Sheet, image: Labels) -> Floats:
    sizes = np.full((len(image.values), 2), np.nan)
    if not (image.values and sheet.roles.keys() >= {"image_width", "image_height"}):
        return sizes
    width, height = sheet.numbers("image_width", "image_height").T
    known = (np.minimum(width, height) > 0) & np.isfinite(width + height) & (image.codes >= 0)
    for side, stated in zip(sizes.T, (width, height), strict=True):
        side[image.codes[known][::-1]] = stated[known][::-1]
    sheet.refuse(
        known & ((sizes[image.codes, 0] != width) | (sizes[image.codes, 1] != height)),
        "gives its image another size than an earlier row does. If those columns mean "
        "something else, give --columns image_width= to pass over them.",
    )
    return sizes


def classes_in(sheet: Sheet) -> tuple[Labels, dict[Key, str] | None]:
    """Each row's class, and the classes' names where the table has ids too."""
    label = sheet.labels("category_id" if "category_id" in sheet.roles else "category_name")
    sheet.refuse(label.codes < 0, "has no class.")
    title = sheet.roles.get("category_name")
    is_named = not all(isinstance(key, int) for key in label.values)
    if "category_id" not in sheet.roles or not title or (is_named and plain(title) == "name"):
        return label, None
    names = _one_for_each(sheet, label, "category_name", "class")
    if all(isinstance(name, int | None) for name in names):
        return label, None
    return label, {
        key: str(key if name is None else name)
        for key, name in zip(label.values, names, strict=True)
    }


def _one_for_each(sheet: Sheet, keys: Labels, role: str, noun: str) -> list[Any]:
    """The value that each key has in another column, which its rows must agree on or omit."""
    if role not in sheet.roles:
        return [None] * len(keys.values)
    if (given := sheet.labels(role)) is keys:
        return keys.values
    stated = (given.codes >= 0) & (keys.codes >= 0)
    codes = np.full(len(keys.values) + 1, -1, np.int32)
    codes[keys.codes[stated][::-1]] = given.codes[stated][::-1]
    sheet.refuse(
        stated & (codes[keys.codes] != given.codes),
        f"gives its {noun} another {sheet.roles[role]} than an earlier row does. If that column "
        f"means something else, give --columns {role}= to pass over it.",
    )
    return [None if code < 0 else given.values[code] for code in codes[:-1].tolist()]
