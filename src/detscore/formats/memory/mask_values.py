"""Takes masks from memory: COCO's polygons and run lengths, or binary arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detscore.formats.memory.arrays import as_array
from detscore.kernels.mask_writing import bitmap_string
from detscore.kernels.python_values import copy_numbers, copy_strings, split_masks
from detscore.tables.arrays import zeroed
from detscore.tables.masks import Masks, whole_sizes
from detscore.tables.ragged import Ragged


def masks_from_values(values: Sequence[Any]) -> Masks:
    """Raises TypeError, ValueError or KeyError for a value that is no mask. None is no mask."""
    forms = np.zeros(len(values), np.uint8)
    sizes = np.zeros((len(values), 2))
    lengths = np.zeros((2, len(values)), np.int64)
    strings, lists = split_masks(list(values), encode_bitmap, forms, sizes, lengths)
    character_count, number_count = lengths.sum(axis=1).tolist()
    characters, numbers = zeroed((character_count + 1,), np.uint8), zeroed((number_count,))
    copy_strings(strings, characters)
    copy_numbers(lists, numbers)
    return Masks(
        forms,
        whole_sizes(sizes),
        Ragged.from_lengths(characters[:-1], lengths[0]),
        Ragged.from_lengths(numbers, lengths[1]),
    )


def encode_bitmap(value: Any) -> Mapping[str, Any]:
    """COCO's compressed form of an (H, W) array. Floats count above 0.5, and integers unless 0."""
    bitmap: NDArray[Any] = as_array(value)
    if bitmap.ndim == 3 and len(bitmap) == 1:
        bitmap = bitmap[0]
    if bitmap.ndim != 2 or not bitmap.size or bitmap.dtype.kind not in "biuf":
        raise ValueError("not a bitmap")
    size = list(bitmap.shape)
    if bitmap.itemsize > 1:
        bitmap = bitmap > 0.5 if bitmap.dtype.kind == "f" else bitmap != 0
    if bitmap.flags.f_contiguous:
        bitmap = bitmap.T.reshape(-1, 1)
    return {"size": size, "counts": bitmap_string(np.ascontiguousarray(bitmap).view(np.uint8))}
