"""The cases behind each error type, suspect kind and confusion cell, and images to show them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.error_types import ERROR_TYPES, MISS
from detscore.analysis.diagnosis.label_audit import KINDS
from detscore.tables.arrays import Ints, Longs


class Cases(NamedTuple):
    """Strongest first. `object` and `prediction` are rows of the result's tables, or -1."""

    image: Longs
    label: Longs
    object: Longs
    prediction: Longs
    by_strength: bool = False
    """Whether an image ranks by its strongest case, and not by how many it has."""

    def chosen(self, rows: Longs) -> "Cases":
        columns = self.image, self.label, self.object, self.prediction
        image, label, objects, predictions = (column[rows] for column in columns)
        return Cases(image, label, objects, predictions, self.by_strength)

    def split(self, keys: Longs) -> Iterator[tuple[int, "Cases"]]:
        order = np.argsort(keys, kind="stable")
        values, starts = np.unique(keys[order], return_index=True)
        return zip(values.tolist(), map(self.chosen, np.split(order, starts[1:])), strict=False)

    @property
    def images(self) -> Longs:
        """Those that have a case, the most telling first."""
        images, first, cases = np.unique(self.image, return_index=True, return_counts=True)
        return images[np.argsort(first) if self.by_strength else np.lexsort((first, -cases))]


def cases_by_kind(answers: Answers) -> dict[str, Cases]:
    """At the operating score. "any" is every FP and FN, and "miss" every FN."""
    ledger, errors, audit = answers.ledger, answers.errors, answers.suspect_labels
    conf, score = answers.confusion.conf, ledger.predictions.score
    false = np.flatnonzero(ledger.false_from(conf))
    false = false[np.argsort(-score[false], kind="stable")]
    missed, kept = np.flatnonzero(ledger.missed_from(conf)), ledger.hit_scores >= conf
    wrong = _cases(answers, [errors.target[false]], [false], of_prediction=True)
    suspect = _cases(answers, [audit.object], [audit.prediction])._replace(by_strength=True)
    return {
        "any": _cases(answers, [wrong.object, missed], [false, _none(missed)], of_prediction=True),
        **{
            name: wrong.chosen(np.flatnonzero(errors.code[false] == code))
            for code, name in enumerate(ERROR_TYPES[:MISS])
        },
        "miss": _cases(answers, [missed], [_none(missed)]),
        "suspect": suspect,
        **{name: suspect.chosen(np.flatnonzero(audit.kind == at)) for at, name in enumerate(KINDS)},
        "tp": _cases(answers, [ledger.hit_objects[kept]], [ledger.hits[kept]]),
    }


def cases_by_cell(answers: Answers, places: Longs) -> dict[tuple[int, int], Cases]:
    """`places` gives each class's row and column in the matrix, and lastly the background's."""
    confusion, result = answers.confusion, answers.result
    missed, unmatched = np.flatnonzero(confusion.missed), np.flatnonzero(confusion.unmatched)
    cases = _cases(
        answers,
        [confusion.objects, missed, _none(unmatched)],
        [confusion.predictions, _none(missed), unmatched],
    )
    row = places[_at(result.truth.label, cases.object)]
    column = places[_at(result.predictions.label, cases.prediction)]
    side = int(places[-1]) + 1
    return {divmod(cell, side): own for cell, own in cases.split(row * side + column)}


def images_to_show(groups: Iterable[Longs], first: Iterable[int], total: int) -> Iterator[int]:
    """`first`; then an image for each group that has none yet, then a second, and so on.

    >>> list(images_to_show([np.array([0, 1, 2]), np.array([3, 2]), np.array([4])], [4], total=6))
    [4, 2, 0, 3, 1]
    """
    is_taken = np.zeros(total, bool)
    for image in dict.fromkeys(first):
        is_taken[image] = True
        yield image
    # Room may run out, so a group's first image is the one that serves most small groups at once.
    groups, service = list(groups), np.zeros(total)
    for images in groups:
        service[images] += 1 / len(images)
    for wanted in count(1):
        groups = [images for images in groups if not is_taken[images].all()]
        if not groups:
            return
        for images in groups:
            has = is_taken[images]
            if has.sum() < min(wanted, len(images)):
                image = int(images[has.argmin() if wanted > 1 else service[images].argmax()])
                is_taken[image] = True
                yield image


def _cases(
    answers: Answers,
    objects: Sequence[Longs | Ints],
    predictions: Sequence[Longs | Ints],
    *,
    of_prediction: bool = False,
) -> Cases:
    """A case has its label's class, unless it has no label or is `of_prediction`."""
    truth, found = answers.result.truth, answers.result.predictions
    true, predicted = (np.concatenate(rows).astype(np.int64) for rows in (objects, predictions))
    image = np.maximum(_at(truth.image, true), _at(found.image, predicted))
    is_predicted = predicted >= 0 if of_prediction else true < 0
    label = np.where(is_predicted, _at(found.label, predicted), _at(truth.label, true))
    return Cases(image, label, true, predicted)


def _at(column: Ints, rows: Longs) -> Longs:
    """With -1 for row -1."""
    return np.append(column, [-1]).astype(np.int64)[rows]


def _none(beside: Longs) -> Longs:
    return np.full(len(beside), -1)
