"""The per-image records of `evalImgs`: how they are laid out, and how they enter the curves."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from math import inf
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from detscore.compat.accumulation import Accumulation
from detscore.compat.request import COCO_RULE, Axes, lanes_of, places_among
from detscore.scoring.matching import Outcomes
from detscore.scoring.scene import NO_CAP, Scene
from detscore.tables.arrays import Floats, Ints
from detscore.tables.catalogs import Classes, Images
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError
from detscore.tables.sources import Source
from detscore.workers import Workers

Entry = dict[str, Any]
EntryMaker = Callable[..., Entry]

ID_ZERO = float(np.finfo(np.float64).tiny)
"""0 means no partner, so id 0 is written as a number that is true, and is 0 as an integer."""


class EntryKeys(NamedTuple):
    """The keys that accumulation reads."""

    scores: str
    matches: str
    ignored: str
    ignored_objects: str


COCO_KEYS = EntryKeys("dtScores", "dtMatches", "dtIgnore", "gtIgnore")
LVIS_KEYS = EntryKeys("dt_scores", "dt_matches", "dt_ignore", "gt_ignore")


def coco_entry(*values: Any) -> Entry:
    return {
        "image_id": values[0],
        "category_id": values[1],
        "aRng": values[2],
        "maxDet": values[3],
        "dtIds": values[4],
        "gtIds": values[5],
        "dtMatches": values[6],
        "gtMatches": values[7],
        "dtScores": values[8],
        "gtIgnore": values[9],
        "dtIgnore": values[10],
    }


def lvis_entry(image: Any, label: Any, area_range: Any, cap: int, *values: Any) -> Entry:
    names = "dt_ids", "gt_ids", "dt_matches", "gt_matches", "dt_scores", "gt_ignore", "dt_ignore"
    cell = {"image_id": image, "category_id": label, "area_rng": area_range}
    return cell | dict(zip(names, values, strict=True))


def partner_codes(ids: Sequence[Any]) -> Floats:
    """Ids as the floats that name a partner. Ids that are no numbers are all infinity."""
    try:
        codes = np.array(ids, np.float64)
    except (TypeError, ValueError):
        return np.full(len(ids), inf)
    codes[codes == 0] = ID_ZERO
    return codes


def partner_tables(
    partners: Ints, found_codes: Floats, true_codes: Floats
) -> tuple[Floats, Floats]:
    """`dtMatches` and `gtMatches`, from each prediction's object, or -1, at each threshold."""
    threshold, found = np.nonzero(partners >= 0)
    true = partners[threshold, found]
    found_matches, true_matches = (
        np.zeros(partners.shape),
        np.zeros((len(partners), len(true_codes))),
    )
    found_matches[threshold, found] = true_codes[true]
    true_matches[threshold, true] = found_codes[found]  # A crowd keeps the last of its partners.
    return found_matches, true_matches


def chosen_entries(
    entries: Sequence[Entry | None], wanted: Axes, evaluated: Axes
) -> tuple[list[list[Entry]], list[int]]:
    """The records of each wanted class and area range, and the places of the wanted thresholds."""
    if len(entries) != evaluated.entry_count:
        raise InputError(
            f"There are {len(entries):,} per-image records, but the evaluated classes, area ranges "
            f"and images (`_paramsEval`) make {evaluated.entry_count:,}."
        )
    images = sorted(set(places_among(wanted.images, evaluated.images, "imgIds")))
    areas = places_among(wanted.area_ranges, evaluated.area_ranges, "areaRng")
    count, groups = len(evaluated.images), []
    for label in places_among(wanted.classes, evaluated.classes, "catIds"):
        for area in areas:
            first = (label * len(evaluated.area_ranges) + area) * count
            row = entries[first : first + count]
            groups.append(
                list(filter(None, row if len(images) == count else [row[i] for i in images]))
            )
    return groups, places_among(wanted.thresholds, evaluated.thresholds, "iouThrs")


def accumulated(
    groups: Sequence[Sequence[Entry]],
    keys: EntryKeys,
    thresholds: list[int],
    area_count: int,
    grid: Floats,
) -> Accumulation:
    """From the records of each class and area range, in image order, at the chosen thresholds."""
    lanes, lane_of = lanes_of(tuple(range(len(thresholds))), ((0, inf),), NO_CAP)
    entries = list(chain.from_iterable(groups))
    score_lists = list(map(itemgetter(keys.scores), entries))
    lengths = np.fromiter(map(len, score_lists), np.int64, len(entries))
    scores = np.fromiter(chain.from_iterable(score_lists), np.float64)
    group = np.repeat(np.arange(len(groups), dtype=np.int32), list(map(len, groups)))
    scene = _scene(scores, np.repeat(group, lengths), len(groups))

    outcomes = Outcomes(scene, lanes)
    words = np.zeros_like(outcomes.predictions)
    first = 0
    for label, records in enumerate(groups):
        if not records:
            continue
        outcomes.totals[label] = np.count_nonzero(_joined(records, keys.ignored_objects) == 0)
        matched = _joined(records, keys.matches)[thresholds] != 0
        counts = _joined(records, keys.ignored)[thresholds] == 0
        rows = slice(first, first := first + matched.shape[1])
        for side, is_set in enumerate((matched & counts, ~matched & counts)):
            for word in range(lanes.word_count):
                bits = is_set[lanes.in_word(word)]
                words[word, rows, side] = (
                    np.uint64(1) << np.arange(len(bits), dtype=np.uint64)
                ) @ bits
    if first != len(scores) or np.isnan(scores).any():
        raise InputError(f"Each record needs a number in {keys.scores} for each of {keys.matches}.")
    outcomes.predictions = words.take(scene.ranked.rows, axis=1)
    places = np.arange(len(scores)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    ranked_places = places[scene.ranked.rows].astype(np.int32)
    return Accumulation(scene, outcomes, ranked_places, lane_of, grid, area_count)


def _joined(records: Sequence[Entry], key: str) -> NDArray[Any]:
    return np.concatenate(list(map(itemgetter(key), records)), axis=-1)


def _scene(scores: Floats, label: Ints, class_count: int) -> Scene:
    """Bare scores. Each class gets one image, in which equal scores keep their order."""
    shared: dict[str, Any] = {
        "images": Images.of_keys(range(class_count)),
        "classes": Classes.of_ids(range(class_count)),
        "source": Source("evalImgs", "records"),
    }
    boxes = np.zeros((len(scores), 4))
    predictions = Predictions(**shared, image=label, label=label, boxes_xywh=boxes, score=scores)
    no_flags = np.zeros(0, bool)
    truth = GroundTruth(
        **shared,
        image=label[:0],
        label=label[:0],
        boxes_xywh=boxes[:0],
        area=scores[:0],
        crowd=no_flags,
        difficult=no_flags,
        marked_ignore=no_flags,
    )
    return Scene(truth, predictions, "bbox", replace(COCO_RULE, max_dets=None), Workers())
