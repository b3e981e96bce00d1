"""What every table must satisfy, whatever its format. Models may emit junk; labels may not."""

from dataclasses import replace

import numpy as np

from detscore.kernels.rows import smallest_side
from detscore.tables.arrays import Bools, Floats
from detscore.tables.detections import GroundTruth, Predictions, Table
from detscore.tables.fingerprint import repeated, row_hashes

# Products of two such numbers still fit a double, so no overlap is ever NaN.
LARGEST_COORDINATE = 1e150


def checked_truth(truth: GroundTruth) -> GroundTruth:
    """Refuses what cannot be scored, and notes what is odd."""
    if check_boxes(truth) < 0:
        truth.refuse(
            _sides(truth) < 0, "has a box of negative size. Boxes are x, y, width, height."
        )
    truth.refuse((truth.area < 0) | np.isinf(truth.area), "has a negative or infinite area.")
    return truth.noting_rows(
        repeated_rows(truth),
        "label",
        "found twice, with the same image, class and shape. A prediction can match only one copy.",
    )


def checked_predictions(predictions: Predictions) -> Predictions:
    if not _finite(predictions.score):
        predictions.refuse(
            ~np.isfinite(predictions.score), "has a score that is not a finite number."
        )
    if check_boxes(predictions) > 0 or predictions.masks or predictions.keypoints:
        return predictions
    return predictions.noting_rows(
        _sides(predictions) <= 0, "predicted box", "with no width or height can match nothing."
    )


def repeated_rows(table: Table) -> Bools:
    """True for each row that equals an earlier one in image, class and shape."""
    image_and_class = np.column_stack([table.image, table.label]).view(np.uint64)
    # Hashing masks and poses takes longer than all other checks, and the boxes mostly settle it.
    repeats = repeated(row_hashes(replace(table, masks=None, keypoints=None), image_and_class))
    has_more = table.masks or table.keypoints
    return repeated(row_hashes(table, image_and_class)) if has_more and repeats.any() else repeats


def _finite(values: Floats) -> bool:
    return not values.size or bool(np.isfinite([values.min(), values.max()]).all())


def _sides(table: Table) -> Floats:
    return np.minimum(table.boxes_xywh[:, 2], table.boxes_xywh[:, 3])


def check_boxes(table: Table) -> float:
    """Refuses boxes that hold NaN or a vast number. Returns the smallest width or height."""
    boxes = table.boxes_xywh
    if np.isnan(smallest := smallest_side(boxes, LARGEST_COORDINATE)):
        table.refuse(
            ~(np.abs(boxes).max(axis=1) <= LARGEST_COORDINATE),
            "has a box (bbox) that holds NaN or an infinite number, or one beyond the limit of "
            f"{LARGEST_COORDINATE:g}.",
        )
    return smallest
