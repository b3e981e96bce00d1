"""Runs the engine again, to see what a change would do to the headline figures."""

from dataclasses import replace
from typing import Any

from detscore.scoring.scores import Scores
from detscore.tables.detections import Predictions
from detscore.tables.tasks import Task


def rescored(
    scores: Scores,
    predictions: Predictions | None = None,
    task: Task | None = None,
    **protocol_changes: Any,
) -> Scores:
    """On the same labels and at the same operating score, without figures by size or cap."""
    return Scores(
        scores.truth,
        scores.predictions if predictions is None else predictions,
        task or scores.task,
        replace(scores.protocol, size_ranges=(), recall_caps=(), **protocol_changes),
        conf=scores.operating_score,
        workers=scores.workers,
    )
