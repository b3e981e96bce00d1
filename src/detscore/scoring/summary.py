"""Names the figures that a protocol reports. A name always carries its IoU or its cap."""

from collections.abc import Iterator
from numbers import Real
from typing import NamedTuple

import numpy as np

from detscore.protocols.protocol import Protocol
from detscore.protocols.thresholds import find_threshold, span_name, threshold_name
from detscore.scoring.curves import Figures
from detscore.scoring.lanes import View
from detscore.scoring.scene import cap_of
from detscore.tables.arrays import Bools, Floats
from detscore.tables.detections import GroundTruth

MOST_NAMED_THRESHOLDS = 5
NUMBERS = float, int, Real  # The first two spare the slow test of the third.


class ClassFigure(NamedTuple):
    """One figure for every class, such as AP50. Its mean is called mAP50."""

    name: str
    values: Floats


def summary_views(protocol: Protocol) -> list[View]:
    """All sizes, then each size range, then all sizes under each smaller cap."""
    cap = cap_of(protocol)
    return [
        View(0, protocol.largest_area, cap),
        *(View(size.smallest, size.largest, cap) for size in protocol.size_ranges),
        *(View(0, protocol.largest_area, smaller) for smaller in smaller_caps(protocol)),
    ]


def size_view_count(protocol: Protocol) -> int:
    """All sizes, and each size range. Of the views that follow, the summary needs only recall."""
    return 1 + len(protocol.size_ranges)


def smaller_caps(protocol: Protocol) -> list[int]:
    return [cap for cap in protocol.recall_caps if cap < cap_of(protocol)]


def headline_figures(figures: Figures, protocol: Protocol) -> Iterator[ClassFigure]:
    """AP over all thresholds, then at the ones that get a name of their own."""
    yield ClassFigure(f"AP{span_name(protocol.iou_thresholds)}", figures.ap[:, 0].mean(axis=1))
    for name, threshold in _named_thresholds(protocol):
        yield ClassFigure(f"AP{name}", figures.ap[:, 0, threshold])


def size_figures(figures: Figures, protocol: Protocol) -> Iterator[ClassFigure]:
    span = span_name(protocol.iou_thresholds)
    for view, size in enumerate(protocol.size_ranges, 1):
        yield ClassFigure(f"AP{span}_{size.name}", figures.ap[:, view].mean(axis=1))


def recall_figures(figures: Figures, protocol: Protocol) -> Iterator[ClassFigure]:
    recall = figures.recall.mean(axis=2)
    for view, cap in enumerate(smaller_caps(protocol), size_view_count(protocol)):
        yield ClassFigure(f"AR@{cap}", recall[:, view])
    yield ClassFigure(f"AR@{protocol.max_dets or 'all'}", recall[:, 0])
    if protocol.recall_by_iou:
        for name, threshold in _named_thresholds(protocol):
            yield ClassFigure(f"AR{name}", figures.recall[:, 0, threshold])
    for view, size in enumerate(protocol.size_ranges, 1):
        yield ClassFigure(f"AR_{size.name}", recall[:, view])


def class_groups(truth: GroundTruth, protocol: Protocol) -> Iterator[tuple[str, Bools]]:
    """The name of each group's AP, and which classes are in it."""
    for name, attribute, value in protocol.class_groups:
        members = [each == value for each in truth.classes.attribute(attribute)]
        yield f"AP{span_name(protocol.iou_thresholds)}_{name}", np.array(members, bool)


def image_groups(truth: GroundTruth, protocol: Protocol) -> Iterator[tuple[str, Bools]]:
    """The name of each group's AP, and which images are in it."""
    for name, attribute, start, stop in protocol.image_groups:
        values = truth.images.attributes.get(attribute, [None] * len(truth.images))
        members = [isinstance(each, NUMBERS) and start <= float(each) < stop for each in values]
        yield f"AP{span_name(protocol.iou_thresholds)}_{name}", np.array(members, bool)


def class_mean(values: Floats, weights: Floats | None = None) -> float:
    """Over the classes that have objects."""
    defined = ~np.isnan(values)
    if not defined.any():
        return np.nan
    return float(np.average(values[defined], weights=None if weights is None else weights[defined]))


def _named_thresholds(protocol: Protocol) -> Iterator[tuple[str, int]]:
    thresholds = protocol.iou_thresholds
    if len(thresholds) > 1:
        for wanted in thresholds if len(thresholds) <= MOST_NAMED_THRESHOLDS else (0.5, 0.75):
            if (index := find_threshold(thresholds, wanted)) is not None:
                yield threshold_name(wanted), index
