"""What the shape of a training curve says. Every test allows for the curve's own noise."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from detscore.analysis.runs import Point, Run
from detscore.tables.arrays import Floats
from detscore.tables.training_log import LOSS

FEWEST_POINTS = 3
NO_GAIN = 0.005
CLEAR_CHANGE = 0.01
WIDE_GAP = 0.1
CLEAR_LOSS_CHANGE = 0.05  # As a share of the loss.


class Trend(NamedTuple):
    code: str
    message: str


class Curve(NamedTuple):
    """One figure's defined values, with their mean over the last tenth of the run at each step."""

    steps: Floats
    values: Floats
    smooth: Floats
    noise: float
    """A change of `smooth` that chance rarely exceeds."""

    @classmethod
    def of(cls, points: Sequence[Point], name: str) -> "Curve":
        pairs = np.array([(point["step"], point.get(name, np.nan)) for point in points], float)
        steps, values = pairs[np.isfinite(pairs[:, 1])].T if len(pairs) else np.empty((2, 0))
        if len(values) < 10:
            return cls(steps, values, values, 0)
        window = max(2, len(values) // 10)
        means = np.convolve(values, np.ones(window) / window, "valid")
        smooth = np.pad(means, (window - 1, 0), "edge")
        # Second differences leave out a steady slope. Their median size is 1.65 sigma.
        sigma = np.median(np.abs(np.diff(values, 2))) / 1.65
        return cls(steps, values, smooth, float(5 * sigma / np.sqrt(window)))


def trends(run: Run) -> list[Trend]:
    if run.best is None:
        return [Trend("no_signal", f"{run.metric} never rises above 0, so no {run.unit} is best.")]
    return [*_course(run, run.best), *_stalled_fit(run), *_score_gap(run), *_loss_gap(run)]


def _course(run: Run, best: Point) -> Iterator[Trend]:
    steps, values, smooth, noise = Curve.of(run.points, run.metric)
    if len(values) < FEWEST_POINTS:
        return
    no_gain = min(NO_GAIN, values.max() / 20)
    reached = int(np.argmax(values >= values.max() - no_gain))
    if smooth.max() - smooth[-1] > max(CLEAR_CHANGE, noise) and best["step"] < steps[-1]:
        yield Trend(
            "decline",
            f"Decline: {run.metric} fell from {best[run.metric]:.3f} at {run.unit} {best['step']} "
            f"to {values[-1]:.3f} at the end. Keep the best checkpoint, not the last.",
        )
    elif len(values) - 1 - reached >= max(FEWEST_POINTS, len(values) // 5):
        yield Trend(
            "plateau",
            f"Plateau: {run.metric} has gained no more than {no_gain:.2g} since {run.unit} "
            f"{steps[reached]:.0f}. More of the same training is unlikely to help.",
        )
    elif smooth[-1] - smooth[-1 - max(1, len(values) // 5)] > max(CLEAR_CHANGE, noise):
        yield Trend(
            "rising", f"{run.metric} was still rising near the end. Longer training may gain more."
        )


def _stalled_fit(run: Run) -> Iterator[Trend]:
    loose, strict = Curve.of(run.points, "mAP50"), Curve.of(run.points, "mAP50-95")
    if len(loose.steps) != len(strict.steps) or len(loose.steps) < 2 * FEWEST_POINTS:
        return
    start = -1 - len(loose.steps) // 3
    rise, gain = (curve.smooth[-1] - curve.smooth[start] for curve in (loose, strict))
    if rise > max(CLEAR_CHANGE, loose.noise) and gain < max(NO_GAIN, rise / 5):
        yield Trend(
            "stalled_localisation",
            f"Since {run.unit} {loose.steps[start]:.0f}, mAP50 rose by {rise:.3f} while mAP50-95 "
            f"stalled ({gain:+.3f}): more objects are found, but they are placed no better.",
        )


def score_gap(run: Run) -> list[Point]:
    """The metric on the training images less that on the run's own, where both were logged."""
    on_train = {point["step"]: point.get(run.metric, np.nan) for point in run.training}
    return [
        {"step": point["step"], "gap": gap}
        for point in run.points
        if np.isfinite(gap := on_train.get(point["step"], np.nan) - point.get(run.metric, np.nan))
    ]


def _score_gap(run: Run) -> Iterator[Trend]:
    for last in score_gap(run)[-1:]:
        wide = last["gap"] > WIDE_GAP
        yield Trend(
            "overfitting" if wide else "gap",
            f"{'Overfitting' if wide else 'Gap'}: at {run.unit} {last['step']}, {run.metric} on "
            f"the training images less that on {run.split} is {last['gap']:+.3f}.",
        )


def _loss_gap(run: Run) -> Iterator[Trend]:
    train, val = (Curve.of(run.losses.get(split, []), LOSS) for split in ("train", "val"))
    if min(len(train.steps), len(val.steps)) < FEWEST_POINTS or val.smooth.min() <= 0:
        return
    lowest = int(val.smooth.argmin())
    then = float(np.interp(val.steps[lowest], train.steps, train.smooth))
    rise = val.smooth[-1] - val.smooth[lowest]
    if rise > max(CLEAR_LOSS_CHANGE * val.smooth[lowest], val.noise) and train.smooth[-1] < then:
        yield Trend(
            "overfitting",
            f"Overfitting: since {run.unit} {val.steps[lowest]:.0f}, the validation loss rose from "
            f"{val.smooth[lowest]:.3g} to {val.smooth[-1]:.3g} while the training loss fell from "
            f"{then:.3g} to {train.smooth[-1]:.3g}.",
        )
