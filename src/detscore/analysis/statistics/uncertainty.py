"""From resamples to 95% intervals and p-values. benchmarks/coverage.py checks them."""

from math import erfc, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from detscore.analysis.statistics.bootstrap import Draws, defined_mean
from detscore.tables.arrays import Floats, Longs

SIGNIFICANCE = 0.05
NORMAL_QUANTILE = 1.959963984540054
# Interpolation keeps every lucky peak of precision, and the peaks grow with a curve's noise. In
# simulation, a class's AP runs high by up to about this share of its standard error. Averaging
# classes shrinks the noise, but not this.
BIAS_PER_ERROR = 1 / 3
# Far above the rounding of a mean of APs, and far below one changed match.
ROUNDING = 1e-12


class Interval(NamedTuple):
    """NaN at both ends where the figure is undefined."""

    low: float
    high: float


class Tested(NamedTuple):
    """A model's lead over the baseline in one figure."""

    name: str
    difference: float
    interval: Interval
    images: int
    p_value: float


def intervals_of(draws: Draws, *, biased: ArrayLike = True) -> dict[str, Interval]:
    """Student's interval, stretched to hold the one around the figure less its bias as well."""
    error = np.sqrt(_drift_and_error(draws)[1] ** 2 + draws.unseen_variance)
    return _spanning(draws, np.where(biased, -BIAS_PER_ERROR * draws.class_error, 0), error, 0)


def metric_intervals(draws: Draws) -> dict[str, Interval]:
    """Recall is a plain share, with no bias."""
    return intervals_of(draws, biased=[name.startswith("mAP") for name in draws.names])


def tested_differences(baseline: Draws, model: Draws) -> list[Tested]:
    """Tests each figure.

    The two biases cancel. What is left is that a resample loses some rare classes, so the interval
    is stretched to hold the one around the resamples' own mean.
    """
    draws = baseline._replace(
        observed=model.observed - baseline.observed, resampled=model.resampled - baseline.resampled
    )
    drift, error = _drift_and_error(draws)
    intervals = _spanning(draws, drift, error, lowest=-1)
    lead = np.maximum(np.abs(draws.observed + drift / 2) - np.abs(drift / 2), 0)
    normal = _normal_of_student(lead / np.maximum(error, ROUNDING), draws.images)
    p_values = np.array([erfc(value / sqrt(2)) for value in normal])
    images = draws.images.tolist()
    p_values = np.maximum(p_values, list(map(lowest_p_value, images)))
    columns = draws.observed.tolist(), intervals.values(), images, p_values.tolist()
    return list(map(Tested, draws.names, *columns))


def lowest_p_value(images: int) -> float:
    """Even a lead in every one of n images arises by chance once in 2 ** (n - 1) times."""
    return 0.5 ** min(max(images - 1, 0), 1000)


def holm(p_values: list[float]) -> list[float]:
    """Holm's correction: the chance that any of these tests raises a false alarm stays as stated.

    >>> holm([0.04, 0.01, 0.03])
    [0.06, 0.03, 0.06]
    """
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    scaled = np.take(p_values, order) * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(value) for value in corrected]


def _drift_and_error(draws: Draws) -> tuple[Floats, Floats]:
    """How far the resamples' mean lies from the observed figure, and the standard error."""
    deviations = draws.resampled - draws.observed
    drift = defined_mean(deviations, 0)
    variance = defined_mean((deviations - drift) ** 2, 0) * draws.images / _freedom(draws.images)
    return drift, np.sqrt(variance)


def _spanning(draws: Draws, shift: Floats, error: Floats, lowest: float) -> dict[str, Interval]:
    # One image says nothing about the next.
    margin = np.where(draws.images > 1, _student_quantile(draws.images) * error, np.inf)
    low = np.maximum(draws.observed + np.minimum(shift, 0) - margin, lowest)
    high = np.minimum(draws.observed + np.maximum(shift, 0) + margin, 1)
    return dict(zip(draws.names, map(Interval, low.tolist(), high.tolist()), strict=True))


def _freedom(images: Longs) -> Longs:
    return np.maximum(images - 1, 1)


def _normal_of_student(student: Floats, images: Longs) -> Floats:
    """Wallace's approximation. It errs on the safe side, by under 1% from six images on."""
    freedom = _freedom(images)
    shrunk = np.sqrt(freedom * np.log1p(student**2 / freedom))
    normal: Floats = shrunk * (8 * freedom + 1) / (8 * freedom + 3)
    return normal


def _student_quantile(images: Longs) -> Floats:
    """The exact inverse of that, so that an interval and its p-value agree."""
    freedom = _freedom(images)
    shrunk = NORMAL_QUANTILE * (8 * freedom + 3) / (8 * freedom + 1)
    quantile: Floats = np.sqrt(freedom * np.expm1(shrunk**2 / freedom))
    return quantile
