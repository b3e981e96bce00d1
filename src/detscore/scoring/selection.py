"""Narrows or pools two joined tables before they are scored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from detscore.protocols.protocol import Protocol
from detscore.scoring.ranking import grouped, rank
from detscore.tables.arrays import Bools
from detscore.tables.catalogs import Classes
from detscore.tables.detections import GroundTruth, Predictions, regrouped
from detscore.workers import Workers

POOLED_CLASS = "all"


class Selection(NamedTuple):
    """What is scored. None is everything."""

    images: Bools | None = None
    classes: Sequence[int] | None = None
    min_score: float | None = None
    class_agnostic: bool = False


def selected(
    truth: GroundTruth,
    predictions: Predictions,
    selection: Selection,
    protocol: Protocol,
    workers: Workers,
) -> tuple[GroundTruth, Predictions]:
    if selection.images is not None:
        truth = truth[selection.images[truth.image]]
        predictions = predictions[selection.images[predictions.image]]
    if selection.min_score is not None:
        predictions = predictions[predictions.score >= selection.min_score]
    if selection.classes is not None:
        if protocol.cap_scope == "image" and protocol.max_dets:
            # The other classes still use up the cap, or a class's AP would depend on the choice.
            ranked = grouped(predictions.image, len(truth.images))
            places = rank(predictions, ranked, per_class=False, workers=workers)
            predictions = predictions[np.sort(ranked.rows[places < protocol.max_dets])]
        labels = np.full(len(truth.classes), -1, np.int32)
        labels[list(selection.classes)] = np.arange(len(selection.classes))
        chosen = truth.classes.chosen(selection.classes)
        truth, predictions = regrouped(truth, predictions, labels, chosen)
    if selection.class_agnostic:
        labels = np.zeros(len(truth.classes), np.int32)
        truth, predictions = regrouped(truth, predictions, labels, _pooled(truth.classes))
    return truth, predictions


def _pooled(classes: Classes) -> Classes:
    """Keeps what all classes agree on, such as a skeleton."""
    attributes = {
        name: values[:1]
        for name, values in classes.attributes.items()
        if all(str(value) == str(values[0]) for value in values)
    }
    return replace(Classes.of_ids([POOLED_CLASS]), attributes=attributes)
