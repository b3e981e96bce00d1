"""A plot takes a result or its diagnosis, which saves computing a part twice."""

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.deployment import Goals
from detscore.present.names import TASK_NAMES, overlap_name
from detscore.scoring.scores import Scores
from detscore.tables.errors import InputError


def answers_of(result: Scores | Answers) -> Answers:
    if not isinstance(result, Scores | Answers):
        raise InputError(f"Expected what evaluate() returns, not {type(result).__name__}.")
    return result if isinstance(result, Answers) else Answers(result, Goals(), {})


def scores_of(result: Scores | Answers) -> Scores:
    return answers_of(result).result


def titled(scores: Scores, title: str, iou: float | None = None) -> str:
    return f"{TASK_NAMES[scores.task]}: {title}" + (
        "" if iou is None else f" {at_overlap(scores, iou)}"
    )


def at_overlap(scores: Scores, iou: float) -> str:
    return f"at {overlap_name(scores)} {iou:g}"
