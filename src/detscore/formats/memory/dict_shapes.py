"""Joins the masks, keypoints or oriented boxes of a batch's dicts into a column."""

from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detscore.formats.memory.arrays import CONVERSION_ERRORS, as_array
from detscore.formats.memory.dict_fields import DictFields
from detscore.formats.outlines import rotated_corners
from detscore.tables.errors import counted
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged, copied_rows


def _given(fields: DictFields, field: str) -> list[Any]:
    """An image with no rows need not have the field."""
    given = [each.get(field) for each in fields.dicts]
    for at, count in enumerate(fields.counts):
        if count and given[at] is None:
            raise fields.lacking(at, field)
    return [() if each is None else each for each in given]


def masks_in(fields: DictFields) -> Masks:
    from detscore.formats.memory.mask_values import encode_bitmap, masks_from_values

    given = _given(fields, "masks")

    def listed_masks(at: int) -> list[Any]:
        masks = given[at]
        if len(masks) != fields.counts[at]:
            raise ValueError(f"{len(masks)} for {counted(fields.counts[at], 'label')}")
        if hasattr(masks, "detach"):
            # Made boolean on their device, so that a quarter as many bytes leave it.
            masks = as_array(masks > 0.5 if masks.is_floating_point() else masks)
        # Bitmaps are encoded at once, so that only one image's are ever copied.
        is_stack = isinstance(masks, np.ndarray) and masks.ndim > 2
        return list(map(encode_bitmap, masks)) if is_stack else list(masks)

    problem = "masks must be an (H, W) array, run lengths or polygons for each label"
    values = fields.per_image(listed_masks, problem)
    try:
        return masks_from_values(list(chain.from_iterable(values)))
    except CONVERSION_ERRORS:
        fields.per_image(lambda at: masks_from_values(values[at]), problem)
        raise


def keypoints_in(fields: DictFields) -> Ragged:
    given = _given(fields, "keypoints")
    joined = fields.joined(given, "iuf")
    if joined is not None and joined.size:
        with suppress(ValueError):
            return copied_rows(_with_flags(joined, len(joined)))

    def with_flags(at: int) -> NDArray[Any]:
        return _with_flags(as_array(given[at], np.float64), fields.counts[at])

    rows = fields.per_image(with_flags, "keypoints must have the shape (N, K, 3) or (N, K, 2)")
    lengths = np.repeat([each.shape[1] for each in rows], fields.counts)
    return Ragged.from_lengths(np.concatenate(rows, axis=None), lengths)


def corners_in(fields: DictFields) -> NDArray[Any]:
    def as_corners(at: int) -> NDArray[Any]:
        each, count = fields.dicts[at], fields.counts[at]
        given = as_array(each.get("corners", each.get("boxes", ())), np.float64)
        if given.shape == (count, 5):
            return rotated_corners(given)
        if given.shape not in ((count, 8), (count, 4, 2)) and (count or given.size):
            raise ValueError(f"{given.shape} for {counted(count, 'label')}")
        return given.reshape(count, 4, 2)

    problem = "oriented boxes must be (N, 4, 2) corners, or (N, 5) cx, cy, w, h and radians"
    corners = np.concatenate(fields.per_image(as_corners, problem))
    fields.refuse(~np.isfinite(corners), "has NaN or an infinite number in its corners.")
    return corners


def _with_flags(points: NDArray[Any], count: int) -> NDArray[Any]:
    """A row of x, y and a flag for each point, for each of `count` poses."""
    if not points.size and not count:
        return np.empty((0, 0))
    if points.ndim == 3 and points.shape[2] == 2:
        points = np.pad(points, [(0, 0), (0, 0), (0, 1)], constant_values=2)
    is_flat = points.ndim == 2 and points.shape[1] % 3 == 0
    if not (is_flat or points.shape[2:] == (3,)) or len(points) != count:
        raise ValueError(f"{points.shape} for {counted(count, 'label')}")
    return points.reshape(count, -1)
