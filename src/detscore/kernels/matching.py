"""The one matcher. It settles up to 64 lanes at once, each a bit of a word.

A lane is one IoU threshold within one view, and a view is a size range with a cap.
"""

from functools import lru_cache
from math import inf, nextafter

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.ordering import sort_descending
    from detscore.kernels.views import (
        COMPETES,
        COUNTED,
        EXCUSED,
        FINDS_NO_GROUP,
        LAST_RESORT,
        REUSABLE,
        Bytes,
        FloatRows,
        Floats,
        Ints,
        Longs,
        OutBytes,
        OutIntRows,
        OutInts,
        OutLongRows,
        OutWordRows,
        OutWords,
        Size,
        Word,
        Words,
    )


def excuse_unchecked(
    labels: Ints,
    class_count: Size,
    starts: Longs,
    rows: Ints,
    checked_starts: Longs,
    checked_labels: Ints,
    flags: OutBytes,
) -> None:
    """Flags as EXCUSED the positions whose class is not among those checked in their image."""
    last_checked_in: OutInts = np.full(class_count, -1, np.int32)
    with cython.nogil:
        for image in range(starts.shape[0] - 1):
            for entry in range(checked_starts[image], checked_starts[image + 1]):
                last_checked_in[checked_labels[entry]] = image
            for position in range(starts[image] - starts[0], starts[image + 1] - starts[0]):
                flags[position] = EXCUSED * (last_checked_in[labels[rows[position]]] != image)


@cython.final
@cython.cclass
class Steps:
    """Looks up the lanes of a value: `lanes[n]`, where it reaches n of the `edges`."""

    edges: Floats
    lanes: Words

    def __init__(self, edges: Floats, lanes: Words) -> None:
        self.edges = edges
        self.lanes = lanes

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def at(self, value: float) -> Word:
        reached: Size = 0
        # Among so few, this is faster than a binary search.
        for edge in range(self.edges.shape[0]):
            reached += value >= self.edges[edge]
        lanes: Word = self.lanes[reached]
        return lanes


@lru_cache(256)  # Each range of images has a matcher of its own.
def _within(spans: tuple[tuple[float, float, int], ...]) -> Steps:
    """Each span gives its lanes to the values from its low end to its high end, both included."""
    edges = sorted({edge for low, high, _ in spans for edge in (low, nextafter(high, inf))})
    # No two spans share a lane, so their bits can be added.
    lanes = [sum(own for low, high, own in spans if low <= edge <= high) for edge in edges]
    return Steps(np.array(edges, np.float64), np.array([0, *lanes], np.uint64))


@cython.final
@cython.cclass
class Matcher:
    """Matches predictions, in the order given, to the objects of one range of images.

    `bars` are the ascending overlaps to reach, and `passing[n]` the lanes of the lowest n.
    A row of `views` is the smallest area, the largest area and the cap; `view_lanes` its lanes.
    """

    views: FloatRows
    view_lanes: Words
    passed: Steps
    in_range: Steps
    under_cap: Steps
    best_any: cython.bint
    last_wins_ties: cython.bint

    # For each object, the lanes in which it must be found, has been found, is tried first, and
    # can be matched again.
    counted = cython.declare(OutWords, visibility="readonly")
    claimed: OutWords
    first_choice: OutWords
    reusable: OutWords

    def __init__(
        self,
        bars: Floats,
        passing: Words,
        views: FloatRows,
        view_lanes: Words,
        best_any: cython.bint,
        last_wins_ties: cython.bint,
    ) -> None:
        self.views = views
        self.view_lanes = view_lanes
        self.passed = Steps(bars, passing)
        rows = zip(np.asarray(views).tolist(), np.asarray(view_lanes).tolist(), strict=True)
        used = [(*view, lanes) for view, lanes in rows if lanes]
        self.in_range = _within(tuple([(low, high, lanes) for low, high, _, lanes in used]))
        self.under_cap = _within(tuple([(0, nextafter(cap, -inf), own) for *_, cap, own in used]))
        self.best_any = best_any
        self.last_wins_ties = last_wins_ties

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _holds(self, view: Size, area: float) -> cython.bint:
        """Both ends are inclusive. An unknown area, NaN, is in every range."""
        return not ((area < self.views[view, 0]) | (area > self.views[view, 1]))

    def load_objects(
        self, rows: Ints, roles: Bytes, areas: Floats, labels: Ints, totals: OutLongRows
    ) -> None:
        """Also adds the objects that must be found to `totals[class, view]`."""
        self.counted, self.first_choice, self.claimed, self.reusable = np.zeros(
            (4, rows.shape[0]), np.uint64
        )
        every_lane: Word = ~cython.cast(Word, 0)
        with cython.nogil:
            for slot in range(rows.shape[0]):
                row: Size = rows[slot]
                counted: Word = 0
                if roles[row] & COUNTED:
                    for view in range(self.views.shape[0]):
                        held: Word = self._holds(view, areas[row])
                        counted |= self.view_lanes[view] * held
                        totals[labels[row], view] += held
                self.counted[slot] = counted
                self.reusable[slot] = every_lane if roles[row] & REUSABLE else 0
                if not roles[row] & LAST_RESORT:
                    self.first_choice[slot] = every_lane if roles[row] & COMPETES else counted

    def run(
        self,
        pair_starts: Longs,
        objects: Ints,
        overlaps: Floats,
        places: Ints,
        areas: Floats,
        flags: Bytes,
        outcomes: OutWordRows,
        chosen: OutIntRows,
    ) -> None:
        """Fills `outcomes[position]` with the lanes where it is a true and a false positive.

        `chosen[lane, position]` gets the index of the pair that matched, for as many lanes as it
        has rows.
        """
        ranked: OutInts = np.empty(self.counted.shape[0] + 1, np.int32)
        spare: OutInts = np.empty(self.counted.shape[0] + 1, np.int32)
        paired: OutInts = np.empty(places.shape[0] + 1, np.int32)
        with cython.nogil:
            # Each takes part in the lanes whose cap it is under. Left unmatched, it is a false
            # positive only in those whose size range it is in. Most have no pair, and end here.
            paired_count: Size = 0
            for position in range(places.shape[0]):
                taking_part: Word = self.under_cap.at(places[position])
                false_in: Word = taking_part
                if areas[position] == areas[position]:  # An unknown one is in every range.
                    false_in &= self.in_range.at(areas[position])
                has_pairs: Size = pair_starts[position + 1] > pair_starts[position]
                outcomes[position, 0] = taking_part * has_pairs  # The next loop starts from it.
                outcomes[position, 1] = false_in * (not flags[position] & EXCUSED)
                paired[paired_count] = position
                paired_count += has_pairs
            for at in range(paired_count):
                position = paired[at]
                unmatched: Word = outcomes[position, 0]
                found: Word = 0
                first: Size = pair_starts[position]
                count: Size = pair_starts[position + 1] - first
                # The sort is stable, so the order before it decides between equal overlaps.
                for rank in range(count):
                    ranked[rank] = first + (count - 1 - rank if self.last_wins_ties else rank)
                if count > 1:
                    sort_descending(
                        cython.address(ranked[0]),
                        count,
                        cython.address(overlaps[0]),
                        cython.address(spare[0]),
                    )
                # Two rounds: an ignored object gets only what no first choice has taken.
                for second_choices in range(2):
                    looking: Word = unmatched
                    for rank in range(count):
                        pair: Size = ranked[rank]
                        slot: Size = objects[pair]
                        tried: Word = looking & (
                            ~self.first_choice[slot] if second_choices else self.first_choice[slot]
                        )
                        if not tried:
                            continue
                        free: Word = ~self.claimed[slot]
                        taken: Word = tried & self.passed.at(overlaps[pair])
                        taken &= free | self.reusable[slot]
                        if not (second_choices and flags[position] & FINDS_NO_GROUP):
                            found |= taken & free & self.counted[slot]
                        self.claimed[slot] |= taken
                        unmatched &= ~taken
                        # Under best-any, a lane gives up after its best object, free or not.
                        looking &= ~(tried if self.best_any else taken)
                        for lane in range(chosen.shape[0]):
                            if taken >> lane & 1:
                                chosen[lane, position] = pair
                outcomes[position, 0] = found
                outcomes[position, 1] &= unmatched
