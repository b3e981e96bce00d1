"""`pycocotools.mask`. A run-length mask (RLE) is a dict of `size`, [height, width], and `counts`.

>>> rle = frPyObjects([[1, 1, 4, 1, 4, 3, 1, 3]], 5, 6)[0]
>>> rle, int(area(rle)), toBbox(rle).tolist()
({'size': [5, 6], 'counts': b'6230009'}, 6, [1.0, 1.0, 3.0, 2.0])
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from detscore.formats.memory.arrays import as_array
from detscore.formats.memory.mask_values import encode_bitmap, masks_from_values
from detscore.kernels.box_overlap import BoxOverlap
from detscore.kernels.mask_overlap import MaskOverlap
from detscore.kernels.mask_reading import MaskReader
from detscore.kernels.mask_writing import merged_string, paint
from detscore.kernels.pairing import Overlap
from detscore.kernels.views import MAX_MASK_SIDE
from detscore.tables.arrays import Floats, Ints
from detscore.tables.errors import InputError, listed
from detscore.tables.mask_measures import MASK_FAULTS, MAX_MASK_PIXELS

Rle = dict[str, Any]


class _Measured(NamedTuple):
    reader: MaskReader
    sizes: Ints
    boxes_xywh: Floats
    areas: Floats


def encode(bimask: Any) -> Any:
    """One RLE for an (H, W) array, or a list of them for (H, W, N)."""
    bitmaps = as_array(bimask)
    if bitmaps.ndim == 3:
        return [encode(bitmaps[:, :, index]) for index in range(bitmaps.shape[2])]
    if bitmaps.ndim != 2 or bitmaps.dtype.kind not in "biu":
        raise InputError(
            "A mask to encode is an (H, W) or (H, W, N) array of integers or booleans, "
            f"not {bitmaps.dtype} of shape {bitmaps.shape}."
        )
    return encode_bitmap(bitmaps) if bitmaps.size else {"size": [*bitmaps.shape], "counts": b"0"}


def decode(rleObjs: Any) -> NDArray[np.uint8]:
    """An (H, W) array for one RLE, or (H, W, N) for a list, stored column by column."""
    if isinstance(rleObjs, dict):
        return decode([rleObjs])[:, :, 0]
    masks = _measured(rleObjs)
    height, width = _one_size(masks.sizes)
    pixels = np.zeros((len(rleObjs), width * height), np.uint8)
    for row, bitmap in enumerate(pixels):
        paint(masks.reader, row, bitmap)
    return pixels.reshape(len(rleObjs), width, height).T


def area(rleObjs: Any) -> Any:
    """The pixel count of one RLE, or an array of them for a list."""
    if isinstance(rleObjs, dict):
        return area([rleObjs])[0]
    return _measured(rleObjs).areas.astype(np.uint32)


def toBbox(rleObjs: Any) -> Any:
    """The tight x, y, width and height of one RLE, or an (N, 4) array for a list."""
    return toBbox([rleObjs])[0] if isinstance(rleObjs, dict) else _measured(rleObjs).boxes_xywh


def merge(rleObjs: Sequence[Rle], intersect: int = 0) -> Rle:
    """The union of masks of one size, or their intersection."""
    if not len(rleObjs):
        return {"size": [0, 0], "counts": b""}
    masks = _measured(rleObjs)
    size, rows = _one_size(masks.sizes), np.arange(len(rleObjs), dtype=np.int64)
    return {"size": size, "counts": merged_string(masks.reader, rows, bool(intersect))}


def iou(dt: Any, gt: Any, pyiscrowd: Any) -> Any:
    """The (D, G) overlaps of RLEs or of xywh boxes, or [] if either side is empty.

    With a crowd, the overlap is the share of the detection that lies inside it.
    """
    if not len(dt) or not len(gt):
        return []
    crowds = np.asarray(pyiscrowd, bool).reshape(-1).astype(np.uint8)
    if len(crowds) not in (0, len(gt)):
        raise InputError(f"iscrowd has {len(crowds)} flags for {len(gt)} objects.")
    overlap: Overlap
    if isinstance(dt[0], dict) and isinstance(gt[0], dict):
        found, true = _measured(dt), _measured(gt)
        _one_size(np.concatenate([found.sizes, true.sizes]))
        no_bands = np.empty(0, np.int32)
        overlap = MaskOverlap(
            true.reader, true.boxes_xywh, found.reader, found.boxes_xywh, found.areas, no_bands
        )
    else:
        overlap = BoxOverlap(_boxes(gt), _boxes(dt), 0)
    table = np.empty((len(dt), len(gt)))
    overlap.all_pairs(crowds if len(crowds) else np.zeros(len(gt), np.uint8), table)
    return table


def frPyObjects(pyobj: Any, h: int, w: int) -> Any:
    """RLEs for a list of polygons or uncompressed RLEs, or for an (N, 4) array of xywh boxes.

    One polygon, box or uncompressed RLE gives one RLE.
    """
    if isinstance(pyobj, dict):
        return frUncompressedRLE([pyobj], h, w)[0]
    if not len(pyobj):
        return []
    if isinstance(pyobj[0], dict):
        return frUncompressedRLE(pyobj, h, w)
    if not hasattr(pyobj[0], "__len__"):
        return (frBbox if len(pyobj) == 4 else frPoly)([pyobj], h, w)[0]
    if isinstance(pyobj, np.ndarray) and pyobj.shape[1:] == (4,):
        return frBbox(pyobj, h, w)
    if all(len(each) == 4 for each in pyobj):
        raise InputError(
            "Lists of four numbers may be boxes or polygons of two points. Give boxes as an "
            "(N, 4) array, or call frPoly."
        )
    return frPoly(pyobj, h, w)


def frPoly(poly: Any, h: int, w: int) -> list[Rle]:
    return compressed([[polygon] for polygon in poly], h, w)


def frBbox(bb: Any, h: int, w: int) -> list[Rle]:
    return frPoly([outline(*box) for box in _boxes(bb).tolist()], h, w)


def frUncompressedRLE(ucRles: Sequence[Rle], h: int, w: int) -> list[Rle]:
    return compressed(ucRles, h, w)


def segmToRle(segm: Any, w: int, h: int) -> Rle:
    """One RLE for an annotation's `segmentation`. The width comes first, as in faster-coco-eval."""
    is_compressed = isinstance(segm, dict) and isinstance(segm["counts"], str | bytes)
    return segm if is_compressed else compressed([segm], h, w)[0]


def compressed(segmentations: Sequence[Any], height: int, width: int) -> list[Rle]:
    """One RLE for each list of polygons, or each uncompressed RLE."""
    masks = _measured(segmentations, (height, width))
    rows = np.arange(len(segmentations), dtype=np.int64)[:, None]
    return [
        {"size": size, "counts": merged_string(masks.reader, row, False)}
        for size, row in zip(masks.sizes.tolist(), rows, strict=True)
    ]


def outline(x: float, y: float, width: float, height: float) -> list[float]:
    right, bottom = x + width, y + height
    return [x, y, x, bottom, right, bottom, right, y]


def _boxes(given: Any) -> Floats:
    try:
        return np.ascontiguousarray(as_array(given, np.float64).reshape(len(given), 4))
    except (TypeError, ValueError):
        raise InputError("Expected boxes of four numbers each, or RLEs on both sides.") from None


def _measured(values: Sequence[Any], canvas: tuple[int, int] | None = None) -> _Measured:
    """Checks the masks, since the kernels trust them. Polygons need a `canvas`."""
    try:
        masks = masks_from_values(values)
    except (TypeError, ValueError, KeyError):
        masks = None
    if masks is None or not (canvas or masks.has_runs.all()):
        raise InputError("Expected RLEs: dicts of `size` and `counts`. frPyObjects makes them.")
    if canvas:
        masks.sizes[~masks.has_runs] = [min(max(side, 0), MAX_MASK_SIDE + 1) for side in canvas]
    for height, width in set(map(tuple, masks.sizes.tolist())):
        if max(height, width) > MAX_MASK_SIDE or height * width > MAX_MASK_PIXELS:
            raise InputError(f"A mask has at most {MAX_MASK_PIXELS:,} pixels.")
    count, reader = len(masks), masks.reader()
    boxes, areas, faults = np.zeros((count, 4)), np.empty(count), np.zeros(count, np.uint8)
    reader.measure(0, np.ones(count, np.uint8), boxes, areas, faults)
    if faults.any():
        row = int(np.flatnonzero(faults)[0])
        raise InputError(f"Mask {row} {MASK_FAULTS[faults[row] - 1]}")
    return _Measured(reader, masks.sizes, boxes, areas)


def _one_size(sizes: Ints) -> list[int]:
    distinct = sorted(set(map(tuple, sizes.tolist())))
    if len(distinct) > 1:
        raise InputError(f"The masks differ in size: {listed(distinct)} (height, width).")
    return list(distinct[0]) if distinct else [0, 0]
