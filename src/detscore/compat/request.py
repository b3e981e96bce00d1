"""What an evaluator's `params` ask for, checked, and frozen against later edits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from detscore.formats.joining.labels import as_key
from detscore.protocols.benchmarks import COCO
from detscore.protocols.protocol import Protocol
from detscore.scoring.lanes import Lanes, View
from detscore.scoring.scene import NO_CAP, cap_of
from detscore.tables.arrays import Floats, Longs
from detscore.tables.catalogs import Key, in_key_order
from detscore.tables.errors import InputError, quoted
from detscore.tables.tasks import Task

POOL = -1
"""The id of the one class that there is with `useCats = 0`."""
COCO_RULE = replace(COCO, lifts_cap=False)

AreaRanges = tuple[tuple[float, float], ...]


class Axes(NamedTuple):
    """The first three are those of `evalImgs`, from the slowest to the fastest."""

    classes: list[Key]
    area_ranges: AreaRanges
    images: list[Key]
    thresholds: tuple[float, ...]

    @property
    def entry_count(self) -> int:
        return len(self.classes) * len(self.area_ranges) * len(self.images)


@dataclass(frozen=True)
class Request:
    task: Task
    protocol: Protocol
    image_ids: list[Key]
    class_ids: list[Key]
    pooled: bool
    thresholds: tuple[float, ...]
    area_ranges: AreaRanges

    @property
    def class_axis(self) -> list[Key]:
        return [POOL] if self.pooled else self.class_ids

    @property
    def axes(self) -> Axes:
        return Axes(self.class_axis, self.area_ranges, self.image_ids, self.thresholds)

    @property
    def cap(self) -> int:
        return cap_of(self.protocol)


@lru_cache(64)
def lanes_of(
    thresholds: tuple[float, ...], area_ranges: AreaRanges, cap: int
) -> tuple[Lanes, Longs]:
    """The lanes, whose thresholds rise, and the lane of each area range and given threshold."""
    rising, place = np.unique(thresholds, return_inverse=True)
    lanes = Lanes(rising.tolist(), [View(*bounds, cap) for bounds in area_ranges], COCO_RULE)
    return lanes, np.arange(lanes.count, dtype=np.int64).reshape(lanes.shape)[:, place]


def as_list(ids: Any) -> Sequence[Any]:
    """Queries take one id or name, or several."""
    if ids is None:
        return ()
    if hasattr(ids, "tolist"):
        ids = ids.tolist()
    return list(ids) if hasattr(ids, "__iter__") and not isinstance(ids, str) else [ids]


def keys_of(ids: Any, name: str) -> list[Key]:
    keys = list(as_list(ids))
    if not set(map(type, keys)) <= {int, str}:
        keys = list(map(as_key, keys))
        if None in keys:
            raise InputError(f"params.{name} must hold integers or strings.")
    return keys


def sorted_keys(ids: Any, name: str) -> list[Key]:
    return in_key_order(list(set(keys_of(ids, name))))


def numbers_of(given: Any, name: str, width: int = 1) -> Floats:
    try:
        numbers = np.array(given, np.float64).reshape(-1, width)
    except (TypeError, ValueError):
        numbers = np.empty((0, width))
    if not numbers.size or np.isnan(numbers).any():
        what = "numbers" if width == 1 else "pairs of numbers"
        raise InputError(f"params.{name} must be a list of {what}, not {quoted(given)}.")
    return numbers


def thresholds_of(given: Any) -> tuple[float, ...]:
    return tuple(numbers_of(given, "iouThrs")[:, 0].tolist())


def area_ranges_of(given: Any) -> AreaRanges:
    return tuple(
        (smallest, largest) for smallest, largest in numbers_of(given, "areaRng", 2).tolist()
    )


def caps_of(given: Any) -> list[int]:
    caps = numbers_of(given, "maxDets")[:, 0]
    if caps.min() < 0 or caps.max() < 1:
        raise InputError(
            f"params.maxDets must be counts, one of them above 0, not {quoted(given)}."
        )
    return [int(min(cap, NO_CAP)) for cap in caps.tolist()]


def recall_grid_of(given: Any) -> Floats:
    grid = numbers_of(given, "recThrs")[:, 0]
    if (np.diff(grid) < 0).any():
        raise InputError("params.recThrs must be in rising order.")
    # No recall is above 1, so all values past it read the same.
    return np.clip(grid, 0, 2)


def places_of(value: Any, values: Any) -> list[int]:
    return [place for place, each in enumerate(values) if each == value]


def places_among(wanted: Sequence[Any], evaluated: Sequence[Any], name: str) -> list[int]:
    """Where each value is among those that were evaluated."""
    if list(wanted) == list(evaluated):
        return list(range(len(wanted)))
    place_of = {value: place for place, value in enumerate(evaluated)}
    for value in wanted:
        if value not in place_of:
            raise InputError(
                f"params.{name} has {quoted(value)}, which was not evaluated. Run evaluate() again."
            )
    return [place_of[value] for value in wanted]
