"""A COCO document's images and classes, from its lists of them or from its records' names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from detscore.formats.coco.records import Records
from detscore.formats.coco.schema import FEDERATED_FIELDS
from detscore.formats.joining.keys import find_keys
from detscore.formats.joining.labels import Labels, as_key
from detscore.formats.joining.naming import distinct_names
from detscore.tables.arrays import Ints, recoded
from detscore.tables.catalogs import (
    Classes,
    Images,
    Key,
    in_key_order,
    key_order,
    known_sizes,
    reordered,
)
from detscore.tables.detections import ImageClasses
from detscore.tables.errors import InputError, quoted
from detscore.tables.ragged import Ragged


def read_images(records: Records) -> tuple[Images, Ints]:
    """The images in the order of their ids, and the record of each."""
    ids = records.labels("id")
    given_names = records.columns.get("file_name")
    names = [None] * len(records) if given_names is None else list(given_names)
    if not set(map(type, names)) <= {str, type(None)}:
        names = [None if name is None else str(name) for name in names]
    sides = [records.numbers(side, np.nan) for side in ("width", "height")]
    sizes = known_sizes(np.column_stack(sides))
    first_records = np.unique(ids.codes, return_index=True)[1].astype(np.int32)
    if len(first_records) < len(records):
        _refuse_conflicts(records, ids, first_records, names, np.nan_to_num(sizes).tolist())
    order = key_order(ids.values)
    rows = first_records[order]
    images = Images(
        reordered(ids.values, order),
        reordered(names, rows),
        sizes[rows],
        {} if records.others is None else records.others.chosen(rows),
    )
    return images, rows


def _refuse_conflicts(records: Records, ids: Labels, firsts: Ints, *columns: Sequence[Any]) -> None:
    for row, first in enumerate(firsts[ids.codes].tolist()):
        if any(column[row] != column[first] for column in columns):
            raise InputError(
                f"{records.source.describe(row)} has the id {quoted(ids.values[ids.codes[row]])} "
                f"of images[{first}], but another file name or size."
            )


def read_classes(categories: Any, name: str, used: Sequence[Key]) -> Classes | None:
    """The classes in the order of their ids. None if the document lists none."""
    if categories is None or (isinstance(categories, Sequence) and not categories):
        return None
    if not isinstance(categories, list | tuple):
        raise InputError(f"{name}: categories must be a list, not {quoted(categories)}.")
    by_id: dict[Key, Mapping[str, Any]] = {}
    for index, category in enumerate(categories):
        key = as_key(category.get("id")) if isinstance(category, Mapping) else None
        if key is None:
            raise InputError(
                f"{name}: categories[{index}] has no id that is an integer or a string."
            )
        if by_id.setdefault(key, category).get("name") != category.get("name"):
            raise InputError(
                f"{name}: categories[{index}] gives the id {quoted(key)} a second name."
            )
    ids = in_key_order(list(by_id))
    names = [str(key if by_id[key].get("name") is None else by_id[key]["name"]) for key in ids]
    fields = dict.fromkeys(field for category in by_id.values() for field in category)
    attributes = {field: [by_id[key].get(field) for key in ids] for field in fields}
    return Classes(ids, distinct_names(names, ids, set(used)), attributes=attributes)


def named_images(records: Records) -> dict[str, Any]:
    """An image for each `file_name`, provided that each goes with one id."""
    if not (ids := _ids_by_name(records, "image_id", "file_name")):
        return {}
    names = records.labels("file_name")
    return {"images": replace(Images.of_keys(ids), file_names=names.values), "image": names.codes}


def named_classes(records: Records) -> Classes:
    """With the `category_name` of each, provided that the ids and the names pair off."""
    used = records.labels("category_id").values
    ids = _ids_by_name(records, "category_id", "category_name")
    if not ids or len(ids) != len(used):
        return Classes.of_ids(used)
    return Classes(ids, records.labels("category_name").values, declared=False)


def _ids_by_name(records: Records, id_field: str, name_field: str) -> list[Key]:
    """The id of each distinct name. Empty unless every record has a name, and each name one id."""
    given = records.columns.get(name_field)
    if not (given and records.all_have(name_field) and {*map(type, given.values)} == {str}):
        return []
    ids, names = records.labels(id_field), records.labels(name_field)
    id_codes = np.zeros(len(names.values), np.int32)
    id_codes[names.codes] = ids.codes
    if (recoded(names.codes, id_codes) != ids.codes).any():
        return []
    return [ids.values[code] for code in id_codes.tolist()]


def federated_labels(images: Records, rows: Ints, class_ids: Sequence[Key]) -> dict[str, Any]:
    """LVIS lists, for each image, the classes known to be absent and those labelled in part.

    `rows` has the record of each image, or -1.
    """
    statements = {}
    for field, name in FEDERATED_FIELDS.items():
        if field in images.columns:
            lists: Ragged = images.columns[field][rows].only(rows >= 0)
            ids = Labels.of(lists.packed())
            label = find_keys(ids.values, class_ids)[ids.codes]
            image = np.repeat(np.arange(len(rows), dtype=np.int32), lists.lengths)
            statements[name] = ImageClasses(image, label).known()
    return statements
