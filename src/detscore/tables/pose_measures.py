"""Checks poses, and finds the box around each."""

import numpy as np

from detscore.kernels.keypoint_overlap import PoseReader
from detscore.tables.arrays import Floats, Ints, zeroed
from detscore.tables.detections import Table
from detscore.workers import Workers

POSES_PER_PIECE = 16384


def pose_extents(table: Table, workers: Workers, *, flagged_only: bool) -> tuple[Floats, Ints]:
    """The box around each row's points, and how many of them have a flag above 0."""
    points = table.keypoints
    assert points is not None
    lengths = points.lengths
    longest = lengths.max(initial=0)
    # Rows of one length, as usual, need no test of each.
    if longest % 3 or lengths.min(initial=longest) < longest:
        table.refuse(
            lengths % 3 != 0, "has keypoints that are not three numbers each (x, y and a flag)."
        )
    boxes, flagged = zeroed((len(table), 4)), np.empty(len(table), np.int32)

    def measure(first: int) -> None:
        rows = slice(first, first + POSES_PER_PIECE)
        reader = PoseReader(*points.arrays, longest)
        reader.measure(first, flagged_only, boxes[rows], flagged[rows])

    workers.map("Measuring poses", measure, list(range(0, len(table), POSES_PER_PIECE)))
    table.refuse(flagged < 0, "has keypoints that hold NaN or an infinite number.")
    return boxes, flagged
