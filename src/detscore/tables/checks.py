"""What every table must satisfy, whatever its format. Models may emit junk; labels may not."""

import numpy as np

from detscore.kernels.hashing import sketch_boxes
from detscore.tables.arrays import Bools, Floats, zeroed
from detscore.tables.detections import LARGEST_COORDINATE, GroundTruth, Predictions, Table
from detscore.tables.fingerprint import maybe_shared, repeated, row_hashes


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
    if len(predictions) and not np.isfinite(predictions.score_range).all():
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
    # A hash of the whole row takes longer than all other checks, so few rows get one.
    sketches = zeroed((len(table),), np.int32)
    sketch_boxes(table.image, table.label, table.boxes_xywh.view(np.uint64), sketches)
    suspects, repeats = maybe_shared(sketches), np.zeros(len(table), bool)
    if len(suspects):
        few = table[suspects]
        image_and_class = np.column_stack([few.image, few.label]).view(np.uint64)
        repeats[suspects] = repeated(row_hashes(few, image_and_class))
    return repeats


def _sides(table: Table) -> Floats:
    return np.minimum(table.boxes_xywh[:, 2], table.boxes_xywh[:, 3])


def check_boxes(table: Table) -> float:
    """Refuses boxes that hold NaN or a vast number. Returns the smallest width or height."""
    if np.isnan(table.smallest_side):
        table.refuse(
            ~(np.abs(table.boxes_xywh).max(axis=1) <= LARGEST_COORDINATE),
            "has a box (bbox) that holds NaN or an infinite number, or one beyond the limit of "
            f"{LARGEST_COORDINATE:g}.",
        )
    return table.smallest_side
