"""One image and class at a time, on dicts: the steps that subclasses call or replace."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

import numpy as np

from detscore.compat.dataset import Dataset, Record
from detscore.compat.entries import partner_codes, partner_tables
from detscore.compat.request import Request, lanes_of
from detscore.compat.run import Run
from detscore.kernels.matching import Matcher
from detscore.kernels.views import COUNTED, REUSABLE
from detscore.protocols.protocol import Protocol
from detscore.scoring.pairing import Pairs
from detscore.scoring.roles import ABSORBS_ONE, CROWD_ROLES
from detscore.scoring.scene import NO_CAP
from detscore.tables.arrays import Floats, Ints, Longs
from detscore.tables.errors import InputError

SCORE = itemgetter("score")

Cells = dict[tuple[Any, Any], list[Record]]


def by_cell(annotations: Iterable[Record]) -> Cells:
    cells: Cells = defaultdict(list)
    for annotation in annotations:
        cells[annotation["image_id"], annotation["category_id"]].append(annotation)
    return cells


def best(found: list[Record], cap: int | None) -> list[Record]:
    """By falling score, and in input order among equals."""
    return sorted(found, key=SCORE, reverse=True)[:cap]


def match_cell(
    objects: Sequence[Record],
    found: Sequence[Record],
    overlaps: Any,
    thresholds: Any,
    area_range: Any,
    *,
    crowds: bool = True,
    excused: bool = False,
) -> tuple[Any, ...]:
    """A record's values from `dtIds` on. `overlaps` has a row for each of `found`, or none."""
    smallest, largest = area_range
    found_ids, scores, outside = [], [], []
    for each in found:
        found_ids.append(each["id"])
        scores.append(each["score"])
        outside.append(excused or each["area"] < smallest or each["area"] > largest)
    shape = len(thresholds), len(found)
    found_ignored = np.zeros(shape, bool)
    if any(outside):
        found_ignored[:] = all(outside) or outside
    if not objects:
        no_matches, no_flags = _no_objects(len(thresholds))
        return found_ids, [], np.zeros(shape), no_matches, scores, no_flags, found_ignored
    matches = np.zeros(shape), np.zeros((len(thresholds), len(objects)))
    ignored = [bool(each["ignore"]) or not smallest <= each["area"] <= largest for each in objects]
    order = sorted(range(len(objects)), key=ignored.__getitem__)
    true_ids, true_ignored = [objects[row]["id"] for row in order], np.array(sorted(ignored), int)
    if found and len(overlaps):
        table = np.asarray(overlaps, np.float64)[: len(found)]
        if table.shape != (len(found), len(objects)) or np.isnan(table).any():
            raise InputError(
                f"`ious` must hold numbers in the shape {len(found), len(objects)} for "
                f"{len(found)} detections and {len(objects)} objects, not {np.shape(overlaps)}."
            )
        roles = [_role(ignored[row], crowds and objects[row].get("iscrowd")) for row in order]
        partners = _partners(table[:, order], roles, tuple(np.asarray(thresholds, float).tolist()))
        matches = partner_tables(partners, partner_codes(found_ids), partner_codes(true_ids))
        found_ignored = np.where(partners >= 0, true_ignored[partners] != 0, found_ignored)
    return found_ids, true_ids, *matches, scores, true_ignored, found_ignored


@lru_cache(8)
def _no_objects(threshold_count: int) -> tuple[Floats, Longs]:
    """Most cells have none, and can share these empty arrays."""
    return np.zeros((threshold_count, 0)), np.zeros(0, int)


def _role(ignored: bool, crowd: Any) -> int:
    if ignored:
        return int(CROWD_ROLES["absorb"] if crowd else ABSORBS_ONE)
    return int(COUNTED | REUSABLE if crowd else COUNTED)


def _partners(table: Floats, roles: list[int], thresholds: tuple[float, ...]) -> Ints:
    """For each threshold and row of the table, the column that the engine's matcher gives it."""
    lanes, lane_of = lanes_of(thresholds, ((0, 0),), NO_CAP)
    count, width = table.shape
    columns = np.arange(width, dtype=np.int32)
    starts = np.arange(count + 1, dtype=np.int64) * width
    pairs = Pairs(starts, np.arange(table.size, dtype=np.int32) % width, table.ravel())
    chosen = np.full((lanes.count, count), -1, np.int32)
    for word in range(lanes.word_count):
        matcher = Matcher(
            lanes.bars, lanes.passing[word], lanes.views, lanes.of_view[word], False, True
        )
        totals = np.zeros((width, 1), np.int64)
        matcher.load_objects(columns, np.array(roles, np.uint8), np.zeros(width), columns, totals)
        matcher.run(
            *pairs,
            np.zeros(count, np.int32),
            np.zeros(count),
            np.zeros(count, np.uint8),
            np.empty((count, 2), np.uint64),
            chosen[lanes.in_word(word)],
        )
    partners: Ints = np.where(chosen < 0, chosen, chosen % width)[lane_of[0]]
    return partners


def pose_overlaps(objects: Sequence[Record], found: Sequence[Record], protocol: Protocol) -> Any:
    """The OKS of the best detections, by score, with each object."""
    sides = []
    for records in (objects, found):
        side = Dataset()
        side.imgToAnns = {0: [{**each, "image_id": 0, "category_id": 0} for each in records]}
        sides.append(side)
    cell = Request("keypoints", protocol, [0], [0], False, (0.5,), ((0, 0),))
    return Run(sides[0], sides[1], cell).overlaps()[0, 0]
