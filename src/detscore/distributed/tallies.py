"""Curves from slices of the ranking, each of which holds one range of scores.

A slice counts the false positives ahead of its own true positives. Adding those of the slices
before it gives the counts that one machine would have found.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from detscore.kernels.curves import Integrator, Tally
from detscore.protocols.protocol import Protocol
from detscore.scoring.curves import INTERPOLATIONS, Figures, rank_rows
from detscore.scoring.lanes import LANES_PER_WORD
from detscore.tables.arrays import Bools, Floats, Ints, Longs, Words
from detscore.tables.ragged import Ragged
from detscore.workers import Workers

TRUE, FALSE = 0, 1


class Matched(NamedTuple):
    """Predictions by image and then by rank in it, with their `Outcomes.predictions`."""

    score: Floats
    label: Ints
    words: Words


class Slice(NamedTuple):
    """By class, and best first. Class `i` has the rows from `starts[i]` to `starts[i + 1]`."""

    starts: Longs
    score: Floats
    words: Words

    def outcome(self, kind: int, lane: int) -> Bools:
        word, bit = divmod(lane, LANES_PER_WORD)
        is_set: Bools = self.words[word, :, kind] & np.uint64(1 << bit) != 0
        return is_set


class Lane(NamedTuple):
    number: int
    objects: Longs
    """By class."""


class LaneTally(NamedTuple):
    """Counts that run on through all the classes of a slice."""

    false_ahead: Ints
    true_before: Longs
    """Before each class, and at the end."""
    false_before: Longs


def ranked_slice(parts: Sequence[Matched], class_count: int) -> Slice:
    """`parts` are in the order of their images, which decides between equal scores."""
    scores, labels, words = zip(*parts, strict=True)
    score, label, word = np.concatenate(scores), np.concatenate(labels), np.concatenate(words, 1)
    rows = np.arange(len(score), dtype=np.int32)
    ranked = rank_rows(score, label, class_count, rows, word, Workers(1))
    return Slice(ranked.starts, score[ranked.rows], word.take(ranked.rows, axis=1))


def tallied(part: Slice, lanes: Sequence[int]) -> list[LaneTally]:
    rows = np.arange(len(part.score), dtype=np.int32)
    before = (counts_before(part.words[..., kind], part.starts, lanes) for kind in (TRUE, FALSE))
    ahead = _false_ahead(part.words, rows, lanes)
    return [LaneTally(*each) for each in zip(ahead, *before, strict=True)]


def counts_before(bits: Words, stops: Longs, lanes: Sequence[int]) -> Longs:
    """By lane and stop: in how many of the rows before the stop the lane's bit is set.

    To `Tally`, those are false positives ahead of a true positive that is put at each stop.
    """
    count = bits.shape[1]
    words = np.zeros((len(bits), count + 1, 2), np.uint64)
    words[:, :count, FALSE], words[:, count, TRUE] = bits, ~np.uint64(0)
    rows = np.insert(np.arange(count, dtype=np.int32), stops, count)
    return np.array(_false_ahead(words, rows, lanes), np.int64)


def _false_ahead(words: Words, rows: Ints, lanes: Sequence[int]) -> list[Ints]:
    loaded, counts = -1, []
    for lane in lanes:
        word, bit = divmod(lane, LANES_PER_WORD)
        if word != loaded:
            loaded, tally = word, Tally(words[word], len(rows))
            tally.load(rows)
        counts.append(np.asarray(tally.false_ahead)[: tally.count(bit)].astype(np.int32))
    return counts


def integrated(tallies: Sequence[LaneTally], objects: Longs, protocol: Protocol) -> Figures:
    """One lane's figures by class, from its tallies in the order of the slices."""
    true_before = np.array([each.true_before for each in tallies])
    false_before = np.array([each.false_before for each in tallies])
    true, false = np.diff(true_before), np.diff(false_before)
    # Take off the slice's earlier classes, and add the class's earlier slices.
    shifts = false.cumsum(axis=0) - false - false_before[:, :-1]
    ahead = np.repeat(shifts.ravel(), true.ravel())
    ahead += np.concatenate([each.false_ahead for each in tallies])
    by_slice = Ragged.from_lengths(ahead, true.ravel())
    by_class = by_slice[np.arange(true.size).reshape(true.shape).T.ravel()].packed()
    found = true.sum(axis=0)
    curves = Ragged.from_lengths(np.insert(by_class, found.cumsum(), false.sum(axis=0)), found + 1)

    method, grid = INTERPOLATIONS[protocol.interpolation]
    integrator = Integrator(method, grid, protocol.precision_epsilon, found.max(initial=0))
    ap, samples = np.full(len(objects), np.nan), np.full((len(objects), len(grid)), np.nan)
    for label in np.flatnonzero(objects).tolist():
        ap[label] = integrator.integrate(curves.row(label), objects[label])
        samples[label] = integrator.samples
    return Figures(ap, found / np.where(objects > 0, objects, np.nan), samples)
