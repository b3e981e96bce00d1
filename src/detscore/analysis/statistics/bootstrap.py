"""Scores seeded resamples of the images. An image that is drawn n times weighs n."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from detscore.scoring import summary
from detscore.scoring.curves import Figures
from detscore.scoring.resampling import Resampler
from detscore.scoring.scores import Scores
from detscore.tables.arrays import Floats, Ints, Longs
from detscore.tables.errors import InputError, quoted
from detscore.workers import Progress, Workers

RESAMPLES = 1000
FEWEST_RESAMPLES, MOST_RESAMPLES = 20, 100_000
RESAMPLES_PER_PIECE = 20


class Resampling(NamedTuple):
    """The same values give the same resamples of the same images, which is what pairs models."""

    resamples: int = RESAMPLES
    seed: int = 0

    def checked(self) -> "Resampling":
        resamples, seed = self
        if not (
            isinstance(resamples, Integral) and FEWEST_RESAMPLES <= resamples <= MOST_RESAMPLES
        ):
            raise InputError(
                f"--resamples must be a whole number from {FEWEST_RESAMPLES} to "
                f"{MOST_RESAMPLES:,}, not {quoted(resamples)}."
            )
        if not (isinstance(seed, Integral) and seed >= 0):
            raise InputError(f"--seed must be a whole number, 0 or more, not {quoted(seed)}.")
        return Resampling(int(resamples), int(seed))


class Draws(NamedTuple):
    """Named figures, as observed and in each resample."""

    names: list[str]
    observed: Floats
    resampled: Floats
    """By resample and figure; NaN where a resample holds no object that the figure is about."""
    images: Longs
    """For each figure, how many images hold such an object."""
    class_error: Floats
    """The mean standard error of the classes that the figure averages."""
    unseen_variance: Floats
    """What the figure's variance gains from classes that are too rare to show their own."""

    def chosen(self, names: list[str]) -> "Draws":
        place = {name: index for index, name in enumerate(self.names)}
        at = [place[name] for name in names]
        columns: list[Any] = [column[..., at] for column in self[1:]]
        return Draws(names, *columns)


class Bootstrap(NamedTuple):
    metrics: Draws
    per_class: dict[str, Draws]
    """For each headline figure, such as AP50, the classes that have objects."""


def bootstrap(
    scores: Scores,
    resampling: Resampling,
    progress: Progress | None = None,
    *,
    headlines_only: bool = False,
) -> Bootstrap:
    resampler = Resampler(scores, headlines_only=headlines_only)
    labelled = np.flatnonzero(scores.objects)
    each_once = np.ones((1, len(scores.truth.images)), np.int32)
    whole = dict(_class_figures(scores, resampler, each_once))
    names = [name for name in scores.metrics if name in whole]
    observed = np.concatenate([whole[name][:, labelled] for name in names])  # By metric and class.
    # The metrics begin with these.
    headlines = [name for name, _ in summary.headline_figures(scores.figures, scores.protocol)]

    def score_piece(first: int) -> tuple[Floats, Floats, Floats, Longs]:
        """Of most figures by class, only sums are kept: all could fill the memory."""
        drawn = dict(_class_figures(scores, resampler, image_weights(scores, resampling, first)))
        values = np.stack([drawn[name][:, labelled] for name in names], axis=1)
        kept, squares = values[:, : len(headlines)].copy(), (values - observed) ** 2
        return defined_mean(values, 2), kept, np.nansum(squares, 0), np.isfinite(squares).sum(0)

    firsts = list(range(0, resampling.resamples, RESAMPLES_PER_PIECE))
    pieces = Workers(scores.workers.threads, progress).map("Resampling", score_piece, firsts)
    means, by_class, squares, counts = zip(*pieces, strict=True)
    variance = sum(squares) / np.where(sum(counts), sum(counts), np.nan)
    images, class_images = _images(resampler, names, scores.primary, labelled)

    figures = np.array([scores.metrics[name] for name in names])
    spread = _class_spread(observed - figures[:, None], variance, class_images)
    metrics = Draws(names, figures, np.concatenate(means), images, *spread)
    classes = [scores.truth.classes.names[label] for label in labelled.tolist()]
    resampled, errors, unseen = np.concatenate(by_class), np.sqrt(variance), np.zeros(len(classes))
    per_class = {
        name: Draws(classes, observed[at], resampled[:, at], class_images[at], errors[at], unseen)
        for at, name in enumerate(headlines)
    }
    return Bootstrap(metrics, per_class)


def image_weights(scores: Scores, resampling: Resampling, first: int) -> Ints:
    """How often each scored image is drawn, in the piece of resamples that starts at `first`."""
    count, chosen = len(scores.truth.images), scores.selection.images
    scored = np.arange(count) if chosen is None else np.flatnonzero(chosen)
    # A stream for each piece, so that threads cannot change what is drawn.
    rng = np.random.default_rng([resampling.seed, first])
    weights = np.zeros((min(RESAMPLES_PER_PIECE, resampling.resamples - first), count), np.int32)
    for row in weights:
        drawn = rng.integers(len(scored), size=len(scored))
        row[scored] = np.bincount(drawn, minlength=len(scored))
    return weights


def defined_mean(values: Floats, axis: int) -> Floats:
    """As `np.nanmean`, without its warning where nothing is defined."""
    counts = (~np.isnan(values)).sum(axis)
    mean: Floats = np.nansum(values, axis) / np.where(counts > 0, counts, np.nan)
    return mean


def _class_figures(
    scores: Scores, resampler: Resampler, weights: Ints
) -> Iterator[tuple[str, Floats]]:
    """For each metric, what it averages: by weighting and class, NaN for a class left out."""
    protocol, figures = resampler.protocol, resampler.figures(weights)
    shape = len(weights), len(scores.objects)

    def primary(figures: Figures) -> Floats:
        return next(summary.headline_figures(figures, protocol)).values.reshape(shape)

    for make in (summary.headline_figures, summary.size_figures, summary.recall_figures):
        yield from ((f"m{name}", values.reshape(shape)) for name, values in make(figures, protocol))
    for name, members in summary.class_groups(scores.truth, protocol):
        yield f"m{name}", np.where(members, primary(figures), np.nan)
    for name, members in summary.image_groups(scores.truth, protocol):
        yield f"m{name}", primary(resampler.figures(weights * members))


def _class_spread(offsets: Floats, variance: Floats, images: Longs) -> tuple[Floats, Floats]:
    """Each metric's `class_error` and `unseen_variance`, from arrays by metric and class.

    Resamples of a class's one image all give the same figure, and those of a few images vary too
    little. The class's offset from the mean stands in, the less the more images it has.
    """
    borrowed = (offsets / np.maximum(images, 1)) ** 2
    classes = np.maximum(np.isfinite(offsets).sum(1), 1)
    return defined_mean(np.sqrt(variance + borrowed), 1), defined_mean(borrowed, 1) / classes


def _images(
    resampler: Resampler, names: list[str], primary: str, labelled: Longs
) -> tuple[Longs, Longs]:
    """How many images hold an object that each metric is about: in all, and by class."""
    by_size = {
        f"{figure}_{size.name}": view
        for view, size in enumerate(resampler.protocol.size_ranges, 1)
        for figure in (primary, "mAR")
    }
    views, lists = [by_size.get(name, 0) for name in names], [at.objects for at in resampler.views]
    overall = np.array([np.count_nonzero(np.bincount(each.images)) for each in lists], np.int64)
    return overall[views], np.array([each.distinct_counts()[labelled] for each in lists])[views]
