"""AP of a ranked list and IoU of boxes, on the engine's own kernels."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from detscore.formats.joining.labels import as_key
from detscore.formats.memory.arrays import as_array
from detscore.formats.memory.boxes import BoxFormat, as_xywh
from detscore.kernels.box_overlap import BoxOverlap
from detscore.kernels.curves import Integrator
from detscore.scoring.curves import INTERPOLATIONS
from detscore.tables.arrays import Floats
from detscore.tables.errors import InputError, listed, quoted


def average_precision(
    hits: ArrayLike,
    n_ground_truth: int,
    *,
    interpolation: Literal["101-point", "11-point", "all-point"] = "101-point",
) -> float:
    """AP of one class, from whether each prediction is right, in order of falling score.

    "101-point" is COCO's interpolation, "11-point" VOC2007's, and "all-point" that of later VOC.
    Without objects, AP is NaN.

    >>> average_precision([True, False], n_ground_truth=2, interpolation="all-point")
    0.5
    """
    methods = {str(name): method for name, method in INTERPOLATIONS.items()}
    method = methods.get(str(interpolation).removesuffix("s"))
    if method is None:
        raise InputError(
            f"interpolation must be one of {listed(list(methods))}, not {quoted(interpolation)}."
        )
    ranked = as_array(hits)
    if ranked.ndim != 1 or ranked.dtype.kind not in "biuf" or ((ranked != 0) & (ranked != 1)).any():
        raise InputError("hits must be a flat list of True and False, or of 1 and 0.")
    ranks = np.flatnonzero(ranked)
    count = as_key(n_ground_truth)
    if not (isinstance(count, int) and len(ranks) <= count < 1 << 63):
        raise InputError(f"n_ground_truth must be a whole number, at least the {len(ranks)} hits.")
    if count == 0:
        return np.nan
    false_ahead = np.append(ranks, len(ranked)) - np.arange(len(ranks) + 1)
    return Integrator(*method, 0, len(ranks)).integrate(false_ahead, count)


def box_iou(boxes: ArrayLike, others: ArrayLike, *, box_format: BoxFormat = "xyxy") -> Floats:
    """The (N, M) IoU of N boxes with M others. A box with no area overlaps nothing.

    >>> box_iou([[0, 0, 10, 10]], [[0, 0, 10, 5], [20, 20, 30, 30]]).tolist()
    [[0.5, 0.0]]
    """
    rows, columns = as_xywh(boxes, box_format, "boxes"), as_xywh(others, box_format, "others")
    if not (np.isfinite(rows).all() and np.isfinite(columns).all()):
        raise InputError("Boxes must not hold NaN or infinite numbers.")
    table = np.empty((len(rows), len(columns)))
    BoxOverlap(columns, rows, 0).all_pairs(np.zeros(len(columns), np.uint8), table)
    return table
