"""Scores whose predictions stayed on a cluster."""

from collections.abc import Sequence
from dataclasses import fields, replace
from math import inf, nan
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from detscore.distributed import operating, stages
from detscore.distributed.cells import CellReader
from detscore.distributed.cluster import Cluster
from detscore.distributed.image_parts import Join, PartCensus, Plan, labelled_parts
from detscore.distributed.partitioning import image_ranges, lane_batches, ranking_cuts
from detscore.distributed.rows import NO_IMAGES, ShardRows, concatenated, portable
from detscore.distributed.survey import StandIns
from detscore.distributed.tallies import Lane
from detscore.protocols.protocol import Protocol
from detscore.scoring import summary
from detscore.scoring.census import Census, sampling_step
from detscore.scoring.curves import Figures
from detscore.scoring.full_curves import as_curves, curve_lanes, curve_views
from detscore.scoring.lanes import LANES_PER_WORD
from detscore.scoring.scores import Scores
from detscore.tables.arrays import Bools, Floats, Longs
from detscore.tables.errors import InputError
from detscore.tables.tasks import needed_shapes, with_shapes_of

KNOWN_FROM_STAND_INS = (
    "task", "protocol", "selection", "conf", "workers", "truth", "whole_truth", "totals", "primary",
    "warnings",
)  # fmt: skip
PER_OBJECT = ("predictions", "whole_predictions", "outcomes", "ranked")


class Sharded(NamedTuple):
    """Predictions on a cluster, with their stand-ins before and after joining the labels."""

    cluster: Cluster
    reader: CellReader
    pieces: Sequence[Any]
    own: StandIns
    joined: StandIns

    def join(self) -> Join:
        own = self.own
        image, label = np.zeros(len(own.images), int), np.zeros(len(own.classes), int)
        image[own.image], label[own.label] = self.joined.image, self.joined.label
        return Join(
            dict(zip(own.images.keys, image.tolist(), strict=True)),
            dict(zip(own.classes.ids, label.tolist(), strict=True)),
        )


class ClusterCensus(Census):
    def __init__(self, parts: Sequence[PartCensus], no_rows: ShardRows, step: int) -> None:
        super().__init__(concatenated([no_rows, *(part.sample for part in parts)]))
        self.step = step
        self.by_class = np.sum([part.by_class for part in parts], axis=0)
        self.count = int(self.by_class.sum())
        self.images = sum(part.images for part in parts)
        lowest, highest = zip(*(part.score_range for part in parts), strict=True)
        self.score_range = min(lowest), max(highest)


class ClusterScores(Scores):
    """Every figure is computed at once, so that it outlives the cluster.

    `outline` is the score of the stand-ins, which has all that depends on the labels alone.
    """

    def __init__(self, outline: Scores, sharded: Sharded) -> None:
        vars(self).update({name: getattr(outline, name) for name in KNOWN_FROM_STAND_INS})
        cluster, protocol = sharded.cluster, self.protocol
        groups = dict(summary.image_groups(self.truth, protocol))
        views = curve_views(protocol)
        words = curve_lanes(protocol, len(self.truth.classes)).word_count
        slices, lowest_score = self._match(sharded, list(groups.values()), words)

        thresholds = len(protocol.iou_thresholds)
        in_summary = [views.index(view) for view in summary.summary_views(protocol)]
        main_lanes = range(in_summary[0] * thresholds, (in_summary[0] + 1) * thresholds)
        self._count(cluster, slices, main_lanes, lowest_score)

        sizes = self.totals.T[: summary.size_view_count(protocol)]
        by_view = np.repeat(sizes, len(views) // len(sizes), axis=0)
        lanes = [Lane(at, by_view[at // thresholds]) for at in range(len(views) * thresholds)]
        for copy, images in enumerate(groups.values(), 1):
            objects = _objects_in(outline, images)
            lanes += [Lane(copy * words * LANES_PER_WORD + at, objects) for at in main_lanes]
        ap, recall, samples = _drawn(cluster, slices, lanes, protocol)
        del slices

        figures = Figures(*(each[:, : len(views)] for each in (ap, recall, samples)))
        self.curves = as_curves(figures, protocol, self.truth.classes)
        with_ap = in_summary[: summary.size_view_count(protocol)]
        self.figures = Figures(ap.take(with_ap, axis=1), recall.take(in_summary, axis=1), None)
        self._ap_of_group = {name: ap[:, at].copy() for at, name in enumerate(groups, len(views))}
        self.metrics = self._summary()
        if protocol.fitness and self.task not in ("bbox", "obb"):
            tables = outline.whole_truth, sharded.joined
            boxes = Scores(*tables, "bbox", protocol, selection=self.selection)
            self._box_fitness = ClusterScores(boxes, sharded).fitness

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in PER_OBJECT:
                raise InputError(
                    "This needs every prediction on one machine, and a result from a cluster has "
                    "only figures and curves. Score the predictions, or a part of them, without "
                    "client=, --scheduler or --workers."
                )
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _group_ap(self, name: str, images: Bools) -> Floats:
        return self._ap_of_group[name]

    def _match(self, sharded: Sharded, groups: list[Bools], words: int) -> tuple[list[Any], float]:
        """Takes the census, and returns the ranking's slices and its lowest score."""
        cluster, found, truth = sharded.cluster, sharded.joined, self.whole_truth
        empty = portable(with_shapes_of(found[:0], self.task))
        no_rows = ShardRows(**{each.name: getattr(empty, each.name) for each in fields(ShardRows)})
        plan = Plan(
            self.task,
            self.protocol,
            replace(no_rows, images=NO_IMAGES, normalised=sharded.own.normalised),
            len(self.truth.classes),
            ranking_cuts(found, words * (1 + len(groups)), cluster.thread_count),
            sampling_step(int(found.copies.sum())),
        )
        ranges = image_ranges(truth, found, cluster.thread_count)
        firsts = np.array([images.start for images in ranges], np.int32)
        parts = labelled_parts(truth, self.selection, groups, ranges)
        reader = sharded.reader._replace(shapes=needed_shapes(self.task))
        slices, censuses = stages.ranked_slices(
            cluster, reader, sharded.pieces, sharded.join(), parts, firsts, plan
        )
        no_boxes = replace(with_shapes_of(no_rows, "bbox"), classes=self.truth.classes)
        self.census = ClusterCensus(censuses, no_boxes, plan.sampling_step)
        lowest = min(census.lowest_ranked for census in censuses)
        return slices, float(lowest) if lowest < inf else nan

    def _count(self, cluster: Cluster, slices: list[Any], lanes: range, lowest: float) -> None:
        """Finds the operating point, and the counts there."""

        def over_slices(work: Any, *arguments: Any) -> list[Any]:
            return stages.over_slices(cluster, "Counting", slices, work, *arguments)

        lane, conf, rates = lanes[self.operating_lane], self.conf, None
        if self.protocol.operating_point == "class-mean":
            marks = over_slices(operating.class_marks, lane, conf)
            conf, rates = operating.class_rates(marks, self.objects, conf)
        elif conf is None:
            marks = over_slices(operating.pooled_marks, lane)
            conf = operating.best_f1_score(marks, self.objects, lowest)
        self._operating_rates = conf, rates
        counts = np.sum(over_slices(operating.counts_reaching, lanes, conf), axis=0)
        self._counts = np.dstack([counts, self.objects - counts[..., 0]])


def _drawn(
    cluster: Cluster, slices: list[Any], lanes: list[Lane], protocol: Protocol
) -> list[Floats]:
    """The fields of `Figures`, by class, then by view or group of images, then by threshold."""
    batches = lane_batches(lanes, cluster.thread_count)
    by_lane = stages.lane_figures(cluster, slices, batches, protocol)
    thresholds = len(protocol.iou_thresholds)
    shape = len(lanes[0].objects), len(lanes) // thresholds, thresholds
    return [
        np.stack(field, axis=1).reshape(*shape, *field[0].shape[1:])
        for field in zip(*by_lane, strict=True)
    ]


def _objects_in(outline: Scores, images: Bools) -> Longs:
    """By class, how many had to be found in these images."""
    objects = outline.truth[outline.scene.objects.rows[outline.outcomes.required_objects(0)]]
    return np.bincount(objects.label[images[objects.image]], minlength=len(objects.classes))
