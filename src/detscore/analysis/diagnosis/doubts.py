"""The evidence against labels: a confident prediction, or another label."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from detscore.analysis.diagnosis.confusion import match_leftovers
from detscore.analysis.diagnosis.error_types import BKG, BOTH, LOC, blamed
from detscore.analysis.diagnosis.ledger import Ledger
from detscore.protocols.protocol import Protocol
from detscore.scoring.pairing import pair
from detscore.scoring.scene import Scene
from detscore.tables.arrays import Bools, Floats, Ints, Longs
from detscore.tables.detections import GroundTruth, Predictions, Table
from detscore.workers import Workers

NEIGHBOUR_OVERLAP = 0.3  # Below it, a prediction and a label are taken for different things.
REPEAT_OVERLAP = 0.9
SAME_THING_OVERLAP = 0.5
LOOSE_OVERLAP = 0.7
LOOSE_GAPS = 2.5  # Times the gap from perfect overlap that the model usually leaves.
PLAIN_RULE = Protocol(name="audit")


class Doubts(NamedTuple):
    """Rows of the two tables, or -1, and how strong each doubt is."""

    objects: Longs | Ints
    predictions: Longs | Ints
    scores: Floats


def doubts_by_kind(ledger: Ledger) -> Iterator[Doubts]:
    """Missing labels, wrong classes, loose boxes and duplicates, in that order.

    Each weighs a prediction's score, less what speaks for the label.
    """
    conf, score = ledger.confident_score, ledger.predictions.score
    false, missed = ledger.false_from(conf), ledger.missed_from(conf)
    confused, mislabelled, cross_fits = match_leftovers(ledger, false, missed)
    false[confused] = False
    # Crowds and difficult objects count here, since they are labelled.
    code, target, overlap, _ = blamed(ledger, false, np.ones(len(ledger.truth), bool))
    near = (code == LOC) & (overlap >= NEIGHBOUR_OVERLAP)

    alone = np.flatnonzero(np.isin(code, (BKG, BOTH, LOC)) & ~near)
    alone = alone[np.argsort(-score[alone], kind="stable")]
    alone = alone[(ledger.predictions.boxes_xywh[alone, 2:] > 0).all(axis=1)]
    seen_before = _overlapping(ledger.predictions[alone], SAME_THING_OVERLAP, ledger.scores.workers)
    alone = np.delete(alone, seen_before[0])
    # Other classes say nothing against it: a vest lies on a person.
    own_overlap = overlap[alone] * (code[alone] == LOC)
    yield Doubts(np.full(len(alone), -1), alone, score[alone] * (1 - own_overlap))

    confident = ledger.hit_scores >= conf
    hits, fits = ledger.hits[confident], ledger.hit_overlaps[confident]
    usual_fit = np.median(fits) if len(hits) else 1
    backing = np.zeros(len(ledger.truth))
    backing[ledger.hit_objects] = ledger.hit_scores
    # A geometric mean, since even a faint hit on the label shows that the classes look alike.
    rival = np.sqrt(np.maximum(backing[mislabelled], 0) * np.abs(score[confused]))
    # A label of the wrong class fits as well as any other. The model's own mistakes fit worse.
    likeness = np.minimum(1 + cross_fits - usual_fit, 1)
    yield Doubts(mislabelled, confused, (score[confused] - rival) * likeness)

    astray = np.flatnonzero(near)
    astray = astray[missed[target[astray]]]
    rows, fits = np.concatenate([hits, astray]), np.concatenate([fits, overlap[astray]])
    objects = np.concatenate([ledger.hit_objects[confident], target[astray]])
    loose = fits < min(LOOSE_OVERLAP, 1 - LOOSE_GAPS * (1 - usual_fit))
    yield Doubts(objects[loose], rows[loose], (score[rows] * (1 - fits))[loose])

    yield _repeats(ledger, ledger.required & ~missed)


def _repeats(ledger: Ledger, found: Bools) -> Doubts:
    truth = ledger.truth
    later, earlier, overlap = _overlapping(truth, REPEAT_OVERLAP, ledger.scores.workers)
    # Where the model sees two things as well, there are two.
    repeated = ~(found[later] & found[earlier]) | (overlap > 1 - 1e-9)
    repeated &= ~(truth.crowd[later] | truth.crowd[earlier])
    weight = np.nan_to_num(ledger.typical_score, nan=1)
    return Doubts(later[repeated], np.full(repeated.sum(), -1), weight * overlap[repeated])


def _overlapping(table: Table, floor: float, workers: Workers) -> tuple[Ints, Ints, Floats]:
    """The later row, the earlier row and the IoU of boxes of one image and class that reach it."""
    names = "images", "classes", "source", "image", "label", "boxes_xywh"
    columns = {name: getattr(table, name) for name in names}
    zeros, never = np.zeros(len(table)), np.zeros(len(table), bool)
    truth = GroundTruth(**columns, area=zeros, crowd=never, difficult=never, marked_ignore=never)
    scene = Scene(truth, Predictions(**columns, score=zeros), "bbox", PLAIN_RULE, workers)

    def pair_piece(images: range) -> tuple[Ints, Ints, Floats]:
        pairs = pair(scene, images, floor)
        later = np.repeat(scene.ranked.rows_in(images), np.diff(pairs.starts))
        earlier = scene.objects.rows_in(images)[pairs.objects]
        once = earlier < later
        return later[once], earlier[once], pairs.overlaps[once]

    pieces = workers.map("Finding repeats", pair_piece, scene.pieces or [range(0)])
    later, earlier, overlap = map(np.concatenate, zip(*pieces, strict=True))
    return later, earlier, overlap
