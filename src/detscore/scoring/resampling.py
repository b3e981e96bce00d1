"""AP and recall under many weightings of the images, from outcomes that are laid out once."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from detscore.kernels.curves import Integrator
from detscore.kernels.resampling import WeightedTally, sum_weights
from detscore.scoring.curves import INTERPOLATIONS, Figures
from detscore.scoring.ranking import grouped
from detscore.scoring.scores import Scores
from detscore.scoring.summary import summary_views
from detscore.tables.arrays import Bools, Bytes, Floats, Ints, Longs


class ImageLists(NamedTuple):
    """List `i` is `images[starts[i]:starts[i + 1]]`, with an image for each of its members."""

    images: Ints
    starts: Longs

    def weighed(self, weights: Ints) -> Longs:
        sums = np.empty((len(weights), len(self.starts) - 1), np.int64)
        sum_weights(weights, self.images, self.starts, sums)
        return sums

    def distinct_counts(self) -> Longs:
        """How many different images each list holds, where they are in order."""
        is_new = np.diff(self.images, prepend=-1) != 0
        is_new[self.starts[self.starts < len(is_new)]] = True
        return np.diff(np.append(0, is_new.cumsum())[self.starts])


class RecallLayout(NamedTuple):
    """Enough for the view of a smaller cap, where AP is never reported."""

    objects: ImageLists
    """By class."""
    hits: ImageLists
    """By threshold, then class."""


class CurveLayout(NamedTuple):
    objects: ImageLists
    counted: ImageLists
    """By class and rank: the predictions that are true or false at some threshold."""
    exceptions: tuple[Ints, Bytes, Longs]
    """Where those are not false, as `WeightedTally` takes it."""


class Resampler:
    """Gives what `curves` gives for `image_weights`, for a whole batch of them at once.

    With `headlines_only`, it leaves out the views by size and by cap, which are most of the work.
    """

    def __init__(self, scores: Scores, *, headlines_only: bool = False) -> None:
        self.protocol = scores.protocol
        if headlines_only:
            self.protocol = replace(self.protocol, size_ranges=(), recall_caps=())
        views = list(range(len(summary_views(self.protocol))))
        self.shape = len(scores.truth.classes), len(views), len(self.protocol.iou_thresholds)
        self.views = scores.workers.map("Laying out", partial(_layout, scores), views)

    def figures(self, weights: Ints) -> Figures:
        """For `weights` [weighting, image]. The first axis runs by weighting, then by class."""
        classes, views, thresholds = self.shape
        ap = np.full((views, len(weights), thresholds, classes), np.nan)
        recall = np.empty_like(ap)
        for view, layout in enumerate(self.views):
            objects = layout.objects.weighed(weights)
            if isinstance(layout, RecallLayout):
                found = layout.hits.weighed(weights)
            else:
                cells = ap[view].reshape(len(weights), thresholds * classes)
                found = self._integrate(layout, weights, objects, cells)
            divisor = np.where(objects > 0, objects, np.nan)[:, None]
            recall[view] = found.reshape(ap.shape[1:]) / divisor
        shape = len(weights) * classes, views, thresholds
        turned = [each.transpose(1, 3, 0, 2).reshape(shape) for each in (ap, recall)]
        return Figures(turned[0], turned[1], None)

    def _integrate(self, layout: CurveLayout, weights: Ints, objects: Longs, ap: Floats) -> Longs:
        """Fills `ap`, and returns the weight of the hits."""
        method, grid = INTERPOLATIONS[self.protocol.interpolation]
        most_found, found = int(objects.max(initial=0)), np.zeros(ap.shape, np.int64)
        integrator = Integrator(method, grid, self.protocol.precision_epsilon, most_found)
        images, class_starts = layout.counted
        tally = WeightedTally(images, class_starts, *layout.exceptions, most_found)
        tally.integrate(integrator, weights, objects, ap, found)
        return found


def _layout(scores: Scores, view: int) -> RecallLayout | CurveLayout:
    scene, outcomes, ranked = scores.scene, scores.outcomes, scores.ranked
    thresholds = outcomes.lanes.shape[1]
    lanes = range(view * thresholds, (view + 1) * thresholds)

    rows = scene.objects.rows[outcomes.required_objects(lanes.start)]
    by_class = grouped(scene.truth.label[rows], len(scene.truth.classes))
    objects = ImageLists(scene.truth.image[rows[by_class.rows]], by_class.starts)

    is_counted = np.zeros(len(scene.ranked.rows), bool)
    always_false = ~is_counted
    for words, in_view in zip(outcomes.predictions, outcomes.lanes.of_view[:, view], strict=True):
        is_counted |= (words[:, 0] | words[:, 1]) & in_view != 0
        always_false &= words[:, 1] & in_view == in_view
    kept = np.flatnonzero(is_counted.take(ranked.rows))
    positions, starts = ranked.rows.take(kept), np.searchsorted(kept, ranked.starts)
    images = scene.predictions.image.take(scene.ranked.rows).take(positions)

    # Most predictions are false at every threshold, so only the others are read lane by lane.
    varying = np.flatnonzero(~always_false.take(positions)).astype(np.int32)
    own = outcomes.at(positions.take(varying))

    def listed(chosen: list[Bools]) -> tuple[Ints, Longs]:
        """The chosen ranks of each lane in turn, and where each lane's each class starts."""
        by_lane = [varying.compress(each) for each in chosen]
        sizes = [np.diff(np.searchsorted(each, starts)) for each in by_lane]
        return np.concatenate(by_lane), np.concatenate([[0], *sizes]).cumsum()

    true = [own.true_positives(lane) for lane in lanes]
    if view > len(scores.protocol.size_ranges):
        ranks, hit_starts = listed(true)
        return RecallLayout(objects, ImageLists(images.take(ranks), hit_starts))
    excepted = [~own.false_positives(lane) for lane in lanes]
    ranks, exception_starts = listed(excepted)
    is_hit = np.concatenate(list(map(np.compress, excepted, true))).view(np.uint8)
    return CurveLayout(objects, ImageLists(images, starts), (ranks, is_hit, exception_starts))
