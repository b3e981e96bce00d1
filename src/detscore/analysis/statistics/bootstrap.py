"""Scores seeded resamples of the images. An image that is drawn n times weighs n."""

from collections.abc import Iterator
from numbers import Integral
from typing import NamedTuple

import numpy as np

from detscore.scoring import summary
from detscore.scoring.curves import Figures
from detscore.scoring.resampling import ImageLists, Resampler
from detscore.scoring.scores import Scores
from detscore.tables.arrays import Bools, Floats, Ints, Longs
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

    def chosen(self, names: list[str]) -> "Draws":
        place = {name: index for index, name in enumerate(self.names)}
        at = [place[name] for name in names]
        return Draws(names, self.observed[at], self.resampled[:, at], self.images[at])


class Bootstrap(NamedTuple):
    metrics: Draws
    per_class: dict[str, Draws]
    """For each headline figure, such as AP50, the classes that have objects."""


def bootstrap(
    scores: Scores, resampling: Resampling, progress: Progress | None = None
) -> Bootstrap:
    resampler, protocol = Resampler(scores), scores.protocol
    labelled = np.flatnonzero(scores.objects)

    def score_piece(first: int) -> tuple[dict[str, Floats], Floats]:
        weights = image_weights(scores, resampling, first)
        figures = resampler.figures(weights)
        headlines = [each.values for each in summary.headline_figures(figures, protocol)]
        by_class = np.reshape(headlines, (len(headlines), len(weights), len(scores.objects)))
        return dict(_metrics(scores, resampler, figures, weights)), by_class[..., labelled]

    firsts = list(range(0, resampling.resamples, RESAMPLES_PER_PIECE))
    pieces = Workers(scores.workers.threads, progress).map("Resampling", score_piece, firsts)
    names = [name for name in scores.metrics if name in pieces[0][0]]
    metrics = Draws(
        names,
        np.array([scores.metrics[name] for name in names]),
        np.vstack([np.column_stack([piece[name] for name in names]) for piece, _ in pieces]),
        _images_by_metric(scores, resampler, names),
    )
    class_names = [scores.truth.classes.names[label] for label in labelled.tolist()]
    images = _images_by_class(resampler.views[0].objects)[labelled]
    observed = summary.headline_figures(scores.figures, protocol)
    resampled = np.concatenate([by_class for _, by_class in pieces], axis=1)
    per_class = {
        name: Draws(class_names, values[labelled], drawn, images)
        for (name, values), drawn in zip(observed, resampled, strict=True)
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


def _metrics(
    scores: Scores, resampler: Resampler, figures: Figures, weights: Ints
) -> Iterator[tuple[str, Floats]]:
    protocol = scores.protocol

    def class_means(values: Floats, members: Bools | slice = slice(None)) -> Floats:
        return defined_mean(values.reshape(len(weights), len(scores.objects))[:, members], 1)

    for make in (summary.headline_figures, summary.size_figures, summary.recall_figures):
        yield from ((f"m{name}", class_means(values)) for name, values in make(figures, protocol))
    for name, members in summary.class_groups(scores.truth, protocol):
        yield f"m{name}", class_means(figures.ap[:, 0].mean(axis=1), members)
    for name, members in summary.image_groups(scores.truth, protocol):
        yield f"m{name}", class_means(resampler.figures(weights * members).ap[:, 0].mean(axis=1))


def _images_by_metric(scores: Scores, resampler: Resampler, names: list[str]) -> Longs:
    holding = [len(np.unique(view.objects.images)) for view in resampler.views]
    by_size = {
        f"{figure}_{size.name}": count
        for size, count in zip(scores.protocol.size_ranges, holding[1:], strict=False)
        for figure in (scores.primary, "mAR")
    }
    return np.array([by_size.get(name, holding[0]) for name in names], np.int64)


def _images_by_class(objects: ImageLists) -> Longs:
    by_class = np.split(objects.images, objects.starts[1:-1])
    return np.array([len(np.unique(images)) for images in by_class], np.int64)
