"""Labels or predictions as one Arrow table, with a row for each shape and each empty image."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from detscore.formats.tabular.roles import ANGLES, ATTRIBUTE_PREFIX, VERTICES, plain, role_spelled
from detscore.formats.writers.cargo import Cargo
from detscore.tables.detections import GroundTruth
from detscore.tables.ragged import Ragged

HELD = {"masks", "keypoints", "corners", "image ids", "attributes"}
HELD |= {"crowd", "difficult", "ignore", "area"}


def values_array(values: Sequence[Any]) -> pa.Array:
    """Values of several types, and integers past 64 bits, become text."""
    try:
        array = pa.array(values)
        if not pa.types.is_struct(array.type):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array(
        [
            each if isinstance(each, str | None) else json.dumps(each, default=str)
            for each in values
        ],
        pa.string(),
    )


def lists_array(lists: Ragged, missing: Any = None) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(lists.lengths)])
    mask = None if missing is None else pa.array(missing)
    return pa.LargeListArray.from_arrays(offsets, lists.packed(), mask=mask)


def flat_table(cargo: Cargo, segmentation: pa.Array | pa.ChunkedArray | None) -> pa.Table:
    """`segmentation` is the masks, as the format holds them."""
    table = cargo.table
    images, classes = table.images, table.classes
    is_truth = isinstance(table, GroundTruth)
    of_images = {"file_name": values_array(cargo.image_names)}
    if images.has_ids:
        of_images = {"image_id": values_array(images.keys)}
        if any(images.file_names):
            of_images["file_name"] = values_array(images.file_names)
    if (is_truth or not cargo.is_joined) and not np.isnan(images.sizes).all():
        for name, sides in zip(("image_width", "image_height"), images.sizes.T, strict=True):
            of_images[name] = pa.array(sides, from_pandas=True)

    columns = {}
    if not cargo.has_names_only:
        columns["category_id"] = values_array(classes.ids).take(table.label)
    if [*map(str, classes.ids)] != [*classes.names] or not columns:
        columns["category_name"] = values_array(classes.names).take(table.label)
    if table.corners is not None and "corners" in cargo.shapes:
        columns |= zip(VERTICES, table.corners.reshape(-1, 8).T, strict=True)
    else:
        columns |= zip(("xmin", "ymin", "width", "height"), table.boxes_xywh.T, strict=True)
    columns |= (
        _label_columns(cargo, table) if isinstance(table, GroundTruth) else {"score": table.score}
    )
    if segmentation is not None:
        columns["segmentation"] = segmentation
    if table.keypoints and "keypoints" in cargo.shapes:
        columns["keypoints"] = lists_array(table.keypoints)
    columns |= {title_of(name): values_array(each) for name, each in cargo.row_attributes.items()}

    empty = np.flatnonzero(np.bincount(table.image, minlength=len(images)) == 0)
    image = np.append(table.image, empty) if is_truth else table.image
    shapes = pa.table(columns)
    blanks = [pa.nulls(len(image) - len(table), field.type) for field in shapes.schema]
    shapes = pa.concat_tables([shapes, pa.table(blanks, shapes.column_names)])
    attributes = {
        title_of(name): values_array(each).take(image)
        for name, each in image_columns(cargo).items()
    }
    return pa.table(
        {name: each.take(image) for name, each in of_images.items()}
        | dict(zip(shapes.column_names, shapes.columns, strict=True))
        | attributes
    )


def image_columns(cargo: Cargo) -> dict[str, Sequence[Any]]:
    """The images' attributes. One that shares its name with the objects' is told apart."""
    if cargo.is_joined:
        return {}
    return {
        f"{name} (image)" if name in cargo.row_attributes else name: values
        for name, values in cargo.table.images.attributes.items()
    }


def title_of(attribute: str) -> str:
    is_taken = role_spelled(attribute) or plain(attribute) in ANGLES
    return ATTRIBUTE_PREFIX + attribute if is_taken else attribute


def _label_columns(cargo: Cargo, truth: GroundTruth) -> dict[str, Any]:
    columns = {} if cargo.annotation_ids is None else {"id": values_array(cargo.annotation_ids)}
    for name, numbers in (("area", truth.area), ("num_keypoints", truth.keypoint_count)):
        if numbers is not None and not np.isnan(numbers).all():
            columns[name] = pa.array(numbers, from_pandas=True)
    flags = {"iscrowd": truth.crowd, "difficult": truth.difficult, "ignore": truth.marked_ignore}
    return columns | {name: each.view(np.int8) for name, each in flags.items() if each.any()}
