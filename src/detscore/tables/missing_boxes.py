"""Derives the boxes that an input leaves out from its masks or keypoints."""

from dataclasses import replace

import numpy as np

from detscore.tables.arrays import Bools, Floats
from detscore.tables.detections import AnyTable, Predictions
from detscore.tables.mask_measures import measured_masks
from detscore.tables.masks import whole_sizes
from detscore.tables.pose_measures import pose_extents
from detscore.workers import Workers


def with_boxes(table: AnyTable, missing: Bools, workers: Workers) -> AnyTable:
    """Gives the rows that have no box the one around their mask, or else their keypoints."""
    boxes = table.boxes_xywh
    is_predicted = isinstance(table, Predictions)
    if table.masks and (by_mask := missing & (table.masks.forms > 0)).any():
        masks = measured_masks(table, whole_sizes(table.images.sizes[:, ::-1]), by_mask, workers)
        assert masks.boxes_xywh is not None
        assert masks.areas is not None
        boxes = _where(by_mask, masks.boxes_xywh, boxes)
        table = replace(table, masks=masks)
        if is_predicted:
            table = replace(table, area=_where(by_mask, masks.areas, np.nan))  # type: ignore[call-arg]
        # An empty segmentation gives way to keypoints, if there are any.
        missing = missing & ~(by_mask & (masks.drawn | (table.keypoints is None)))
    if table.keypoints and (by_pose := missing & (table.keypoints.lengths > 0)).any():
        extents, _ = pose_extents(table, workers, flagged_only=not is_predicted)
        boxes = _where(by_pose, extents, boxes)
        missing = missing & ~by_pose
    table.refuse(missing, "has no bbox, and no segmentation or keypoints to take one from.")
    return replace(table, boxes_xywh=boxes)


def _where(rows: Bools, chosen: Floats, other: Floats | float) -> Floats:
    """Without a copy in the usual case, that all rows are chosen."""
    if rows.all():
        return chosen
    return np.where(rows if chosen.ndim == 1 else rows[:, None], chosen, other)
