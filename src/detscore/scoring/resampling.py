"""AP and recall under many weightings of the images, from outcomes that are laid out once."""

from typing import NamedTuple

import numpy as np

from detscore.kernels.curves import Integrator
from detscore.kernels.resampling import WeightedTally, sum_weights
from detscore.scoring.curves import INTERPOLATIONS, Figures
from detscore.scoring.ranking import grouped
from detscore.scoring.scores import Scores
from detscore.tables.arrays import Bytes, Ints, Longs


class ImageLists(NamedTuple):
    """List `i` is `images[starts[i]:starts[i + 1]]`, with an image for each of its members."""

    images: Ints
    starts: Longs

    def weighed(self, weights: Ints) -> Longs:
        sums = np.empty((len(weights), len(self.starts) - 1), np.int64)
        sum_weights(weights, self.images, self.starts, sums)
        return sums


class ViewLayout(NamedTuple):
    objects: ImageLists
    """By class."""
    hits: ImageLists
    """By threshold, then class."""
    counted: ImageLists
    """By class and rank: the predictions that are true or false at some threshold."""
    exceptions: tuple[Ints, Bytes, Longs]
    """Where those are not false, as `WeightedTally` takes it."""


class Resampler:
    """Gives what `curves` gives for `image_weights`, for a whole batch of them at once."""

    def __init__(self, scores: Scores) -> None:
        self.protocol = scores.protocol
        self.shape = len(scores.truth.classes), *scores.outcomes.lanes.shape
        self.views = scores.workers.map(
            "Laying out", lambda view: _layout(scores, view), list(range(self.shape[1]))
        )

    def figures(self, weights: Ints) -> Figures:
        """For `weights` [weighting, image]. The first axis runs by weighting, then by class.

        AP stays NaN in the views of the smaller caps, where only recall is ever reported.
        """
        classes, _, thresholds = self.shape
        ap = np.full((len(self.views), len(weights), thresholds, classes), np.nan)
        recall = np.empty_like(ap)
        method, grid = INTERPOLATIONS[self.protocol.interpolation]
        for view, layout in enumerate(self.views):
            objects = layout.objects.weighed(weights)
            found = layout.hits.weighed(weights).reshape(ap.shape[1:])
            recall[view] = found / np.where(objects > 0, objects, np.nan)[:, None]
            if view <= len(self.protocol.size_ranges):
                most = int(found.max(initial=0))
                images, starts = layout.counted
                WeightedTally(images, starts, *layout.exceptions, most).integrate(
                    Integrator(method, grid, self.protocol.precision_epsilon, most),
                    weights,
                    objects,
                    ap[view].reshape(len(weights), thresholds * classes),
                )
        shape = len(weights) * classes, *self.shape[1:]
        turned = [each.transpose(1, 3, 0, 2).reshape(shape) for each in (ap, recall)]
        return Figures(turned[0], turned[1], None)


def _layout(scores: Scores, view: int) -> ViewLayout:
    scene, outcomes, ranked = scores.scene, scores.outcomes, scores.ranked
    thresholds = outcomes.lanes.shape[1]
    lanes = range(view * thresholds, (view + 1) * thresholds)

    rows = scene.objects.rows[outcomes.required_objects(lanes.start)]
    by_class = grouped(scene.truth.label[rows], len(scene.truth.classes))
    objects = ImageLists(scene.truth.image[rows[by_class.rows]], by_class.starts)

    counts = np.zeros(len(scene.ranked.rows), bool)
    always_false = ~counts
    for words, in_view in zip(outcomes.predictions, outcomes.lanes.of_view[:, view], strict=True):
        counts |= (words[:, 0] | words[:, 1]) & in_view != 0
        always_false &= words[:, 1] & in_view == in_view
    kept = np.flatnonzero(counts[ranked.rows])
    positions, starts = ranked.rows[kept], np.searchsorted(kept, ranked.starts)
    images = scene.predictions.image[scene.ranked.rows[positions]]

    varying = np.flatnonzero(~always_false[positions]).astype(np.int32)
    exceptions = [varying[~outcomes.false_positives(lane, positions[varying])] for lane in lanes]
    by_lane = zip(lanes, exceptions, strict=True)
    is_hit = np.concatenate([outcomes.true_positives(lane, positions[at]) for lane, at in by_lane])
    sizes = [np.diff(np.searchsorted(ranks, starts)) for ranks in exceptions]
    ranks, exception_starts = np.concatenate(exceptions), np.concatenate([[0], *sizes]).cumsum()
    hits = np.flatnonzero(is_hit)
    return ViewLayout(
        objects,
        ImageLists(images[ranks[hits]], np.searchsorted(hits, exception_starts)),
        ImageLists(images, starts),
        (ranks, is_hit.view(np.uint8), exception_starts),
    )
