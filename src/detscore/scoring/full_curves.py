"""Whole precision-recall curves, for every class, threshold, size range and cap."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from detscore.kernels.curves import Tally
from detscore.protocols.protocol import Protocol
from detscore.protocols.thresholds import find_threshold
from detscore.scoring.curves import INTERPOLATIONS, Figures, curves, rank_classes
from detscore.scoring.lanes import LANES_PER_WORD, Lanes, View
from detscore.scoring.matching import Outcomes, match_scene
from detscore.scoring.ranking import Grouping
from detscore.scoring.scene import Scene
from detscore.scoring.summary import size_view_count, smaller_caps, summary_views
from detscore.tables.arrays import Floats
from detscore.tables.catalogs import Classes
from detscore.tables.errors import InputError, listed, quoted
from detscore.workers import Workers

MAX_FULL_CURVES = 1 << 22  # Each has 101 samples, so these take 3.4 GB.


class RawCurve(NamedTuple):
    """One point for each true positive of a class, before any interpolation."""

    score: Floats
    recall: Floats
    precision: Floats


@dataclass(frozen=True, eq=False)
class Curves:
    """Laid out as pycocotools' `eval`, with NaN in place of -1."""

    precision: Floats = field(repr=False)
    """By threshold, recall, class, size and cap: the best precision at that recall or beyond."""
    recall: Floats = field(repr=False)
    """By threshold, class, size and cap: the recall that all predictions together reach."""
    iou_thresholds: tuple[float, ...]
    recall_grid: Floats = field(repr=False)
    classes: tuple[str, ...]
    sizes: tuple[str, ...]
    caps: tuple[int | None, ...]


def curve_views(protocol: Protocol) -> list[View]:
    """Every size under every cap. The summary's views are among them."""
    sizes = summary_views(protocol)[: size_view_count(protocol)]
    caps = [*smaller_caps(protocol), sizes[0].cap]
    return [View(size.smallest, size.largest, cap) for size in sizes for cap in caps]


def curve_lanes(protocol: Protocol, class_count: int) -> Lanes:
    lanes = Lanes(protocol.iou_thresholds, curve_views(protocol), protocol)
    lanes.check_curve_count(class_count, MAX_FULL_CURVES)
    return lanes


def full_curves(scene: Scene, workers: Workers) -> Curves:
    protocol = scene.protocol
    outcomes = match_scene(scene, curve_lanes(protocol, len(scene.truth.classes)), workers)
    figures = curves(
        scene, outcomes, rank_classes(scene, outcomes, workers), workers, with_samples=True
    )
    return as_curves(figures, protocol, scene.truth.classes)


def as_curves(figures: Figures, protocol: Protocol, classes: Classes) -> Curves:
    """From figures with samples, in the `curve_views`."""
    assert figures.samples is not None
    grid = INTERPOLATIONS[protocol.interpolation][1]
    sizes, caps = size_view_count(protocol), 1 + len(smaller_caps(protocol))
    shape = len(classes), sizes, caps, len(protocol.iou_thresholds)
    return Curves(
        precision=figures.samples.reshape(*shape, len(grid)).transpose(3, 4, 0, 1, 2),
        recall=figures.recall.reshape(shape).transpose(3, 0, 1, 2),
        iou_thresholds=protocol.iou_thresholds,
        recall_grid=grid.copy(),
        classes=tuple(classes.names),
        sizes=("all", *(size.name for size in protocol.size_ranges)),
        caps=(*smaller_caps(protocol), protocol.max_dets),
    )


def raw_curve(
    scene: Scene, outcomes: Outcomes, ranked: Grouping, name: str, iou: float
) -> RawCurve:
    names, thresholds = list(scene.truth.classes.names), scene.protocol.iou_thresholds
    if name not in names:
        raise InputError(f"There is no class {quoted(name)}. The classes are {listed(names)}.")
    if (lane := find_threshold(thresholds, iou)) is None:
        raise InputError(f"IoU {iou} is not among the thresholds that were scored.")
    label = names.index(name)
    positions = ranked.group(label)
    tally = Tally(outcomes.predictions[lane // LANES_PER_WORD], len(positions))
    tally.load(positions)
    hits = np.arange(1, tally.count(lane % LANES_PER_WORD) + 1)
    rows = scene.ranked.rows[positions[outcomes.true_positives(lane, positions)]]
    return RawCurve(
        scene.predictions.score[rows],
        hits / max(outcomes.totals[label, 0], 1),
        hits / (hits + np.asarray(tally.false_ahead)[: len(hits)]),
    )
