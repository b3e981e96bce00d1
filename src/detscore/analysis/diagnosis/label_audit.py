"""Labels that a confident prediction, or another label, contradicts."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from detscore.analysis.diagnosis.confusion import match_leftovers
from detscore.analysis.diagnosis.error_types import BKG, BOTH, LOC, blamed
from detscore.analysis.diagnosis.ledger import Ledger
from detscore.protocols.protocol import Protocol
from detscore.scoring.pairing import pair
from detscore.scoring.scene import Scene
from detscore.tables.arrays import Bools, Floats, Ints, Longs
from detscore.tables.catalogs import Key
from detscore.tables.detections import GroundTruth, Predictions, Table
from detscore.workers import Workers

KINDS = ("missing", "wrong_class", "loose_box", "duplicate")
MISSING, WRONG_CLASS, LOOSE_BOX, DUPLICATE = range(len(KINDS))

NEIGHBOUR_OVERLAP = 0.3  # Below it, a prediction and a label are taken for different things.
REPEAT_OVERLAP = 0.9
SAME_THING_OVERLAP = 0.5
LOOSE_OVERLAP = 0.7
LOOSE_GAPS = 2.5  # Times the gap from perfect overlap that the model usually leaves.
PLAIN_RULE = Protocol(name="audit")


class Suspect(NamedTuple):
    kind: str
    image: Key
    file_name: str | None
    box: list[float]
    """The label's, as xywh; for a missing label, the prediction's."""
    class_name: str
    suggested_class: str | None
    suggested_box: list[float] | None
    score: float
    source: Key | None
    """The annotation id or `file:line` to edit. A missing label has none."""


class _Doubts(NamedTuple):
    objects: Longs | Ints
    predictions: Longs | Ints
    scores: Floats


class Audit(Sequence[Suspect]):
    """Suspects, strongest first. `kind`, `object`, `prediction` and `score` hold them as arrays.

    `object` and `prediction` are rows of `result.truth` and `result.predictions`, or -1.
    """

    def __init__(self, ledger: Ledger) -> None:
        self.truth, self.predictions = ledger.truth, ledger.predictions
        doubts = list(_doubts(ledger))
        kind = np.repeat(np.arange(len(KINDS)), [len(each.scores) for each in doubts])
        objects, predictions, score = map(np.concatenate, zip(*doubts, strict=True))
        # One entry for each label. A repeat is never found, so other doubts would follow from it.
        order = np.lexsort((-score, kind != DUPLICATE))
        is_first = objects[order] < 0
        is_first[np.unique(objects[order], return_index=True)[1]] = True
        order = order[is_first]
        order = order[np.argsort(-score[order], kind="stable")]
        self.kind: Longs = kind[order]
        """An index into `KINDS`."""
        self.object: Longs = objects[order]
        self.prediction: Longs = predictions[order]
        self.score: Floats = score[order]

    @property
    def counts(self) -> dict[str, int]:
        return dict(zip(KINDS, np.bincount(self.kind, minlength=len(KINDS)).tolist(), strict=True))

    def __len__(self) -> int:
        return len(self.kind)

    def __repr__(self) -> str:
        return f"<Audit: {', '.join(f'{n:,} {kind}' for kind, n in self.counts.items())}>"

    @overload
    def __getitem__(self, rank: int) -> Suspect: ...
    @overload
    def __getitem__(self, rank: slice) -> list[Suspect]: ...
    def __getitem__(self, rank: int | slice) -> Suspect | list[Suspect]:
        ranks = np.arange(*rank.indices(len(self))) if isinstance(rank, slice) else np.array([rank])
        suspects = list(self._suspects(ranks))
        return suspects if isinstance(rank, slice) else suspects[0]

    def __iter__(self) -> Iterator[Suspect]:
        return self._suspects(np.arange(len(self)))

    def _suspects(self, ranks: Longs) -> Iterator[Suspect]:
        """Column by column, since under tied scores most predictions may be suspects."""
        truth, objects, found = self.truth, self.object[ranks], self.prediction[ranks]
        keys, file_names, names = truth.images.keys, truth.images.file_names, truth.classes.names
        labels, guesses = _placed_boxes(truth, objects), _placed_boxes(self.predictions, found)
        records = iter(truth.records[objects[objects >= 0]].tolist())
        for kind, score, labelled, predicted in zip(
            self.kind[ranks].tolist(), self.score[ranks].tolist(), labels, guesses, strict=True
        ):
            image, label, box = labelled or predicted
            yield Suspect(
                KINDS[kind],
                keys[image],
                file_names[image],
                box,
                names[label],
                names[predicted[1]] if kind in (MISSING, WRONG_CLASS) else None,
                predicted[2].copy() if kind in (MISSING, LOOSE_BOX) else None,
                score,
                truth.source.key(next(records)) if labelled else None,
            )


def _placed_boxes(table: Table, rows: Longs) -> Iterator[tuple[Any, ...]]:
    """Each row's image, class and box, and nothing for row -1."""
    own = rows[rows >= 0]
    columns = (column[own].tolist() for column in (table.image, table.label, table.boxes_xywh))
    placed = zip(*columns, strict=True)
    return (next(placed) if row >= 0 else () for row in rows.tolist())


def _doubts(ledger: Ledger) -> Iterator[_Doubts]:
    """In the order of `KINDS`. Each weighs a prediction's score, less what speaks for the label."""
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
    yield _Doubts(np.full(len(alone), -1), alone, score[alone] * (1 - own_overlap))

    confident = ledger.hit_scores >= conf
    hits, fits = ledger.hits[confident], ledger.hit_overlaps[confident]
    usual_fit = np.median(fits) if len(hits) else 1
    backing = np.zeros(len(ledger.truth))
    backing[ledger.hit_objects] = ledger.hit_scores
    # A geometric mean, since even a faint hit on the label shows that the classes look alike.
    rival = np.sqrt(np.maximum(backing[mislabelled], 0) * np.abs(score[confused]))
    # A label of the wrong class fits as well as any other. The model's own mistakes fit worse.
    likeness = np.minimum(1 + cross_fits - usual_fit, 1)
    yield _Doubts(mislabelled, confused, (score[confused] - rival) * likeness)

    astray = np.flatnonzero(near)
    astray = astray[missed[target[astray]]]
    rows, fits = np.concatenate([hits, astray]), np.concatenate([fits, overlap[astray]])
    objects = np.concatenate([ledger.hit_objects[confident], target[astray]])
    loose = fits < min(LOOSE_OVERLAP, 1 - LOOSE_GAPS * (1 - usual_fit))
    yield _Doubts(objects[loose], rows[loose], (score[rows] * (1 - fits))[loose])

    yield _repeats(ledger, ledger.required & ~missed)


def _repeats(ledger: Ledger, found: Bools) -> _Doubts:
    truth = ledger.truth
    later, earlier, overlap = _overlapping(truth, REPEAT_OVERLAP, ledger.scores.workers)
    # Where the model sees two things as well, there are two.
    repeated = ~(found[later] & found[earlier]) | (overlap > 1 - 1e-9)
    repeated &= ~(truth.crowd[later] | truth.crowd[earlier])
    weight = np.nan_to_num(ledger.typical_score, nan=1)
    return _Doubts(later[repeated], np.full(repeated.sum(), -1), weight * overlap[repeated])


def _overlapping(table: Table, floor: float, workers: Workers) -> tuple[Ints, Ints, Floats]:
    """The later row, the earlier row and the IoU of boxes of one image and class that reach it."""
    names = "images", "classes", "source", "image", "label", "boxes_xywh"
    columns = {name: getattr(table, name) for name in names}
    zeros, never = np.zeros(len(table)), np.zeros(len(table), bool)
    truth = GroundTruth(**columns, area=zeros, crowd=never, difficult=never, marked_ignore=never)
    scene = Scene(truth, Predictions(**columns, score=zeros), "bbox", PLAIN_RULE, workers)

    def pair_piece(images: range) -> tuple[Ints, Ints, Floats]:
        pairs = pair(scene, images, floor)
        later = np.repeat(scene.ranked.rows[scene.ranked.positions(images)], np.diff(pairs.starts))
        earlier = scene.objects.rows[scene.objects.positions(images)][pairs.objects]
        once = earlier < later
        return later[once], earlier[once], pairs.overlaps[once]

    pieces = workers.map("Finding repeats", pair_piece, scene.pieces or [range(0)])
    later, earlier, overlap = map(np.concatenate, zip(*pieces, strict=True))
    return later, earlier, overlap
