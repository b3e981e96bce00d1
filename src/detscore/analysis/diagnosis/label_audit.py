"""The ranked list of suspect labels."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from detscore.analysis.diagnosis.doubts import doubts_by_kind
from detscore.analysis.diagnosis.ledger import Ledger
from detscore.tables.arrays import Floats, Longs
from detscore.tables.catalogs import Key
from detscore.tables.detections import Table

KINDS = ("missing", "wrong_class", "loose_box", "duplicate")
MISSING, WRONG_CLASS, LOOSE_BOX, DUPLICATE = range(len(KINDS))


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


class Audit(Sequence[Suspect]):
    """Suspects, strongest first. `kind`, `object`, `prediction` and `score` hold them as arrays.

    `object` and `prediction` are rows of `result.truth` and `result.predictions`, or -1.
    """

    def __init__(self, ledger: Ledger) -> None:
        self.truth, self.predictions = ledger.truth, ledger.predictions
        doubts = list(doubts_by_kind(ledger))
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
