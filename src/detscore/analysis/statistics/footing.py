"""Whether results stand on an equal footing, so that their gap is the models' own."""

from collections.abc import Mapping
from decimal import ROUND_FLOOR, Context
from math import log
from typing import NamedTuple

import numpy as np

from detscore.scoring.scores import Scores
from detscore.tables.arrays import Floats
from detscore.tables.errors import InputError, quoted

VERSION_FIELD = "detscore"
# Predictions below this hardly move AP, and a top-k head ends at a different score in every model.
NEGLIGIBLE_SCORE = 0.005
BY_CHANCE = 0.01


class UnequalCut(NamedTuple):
    min_score: float
    message: str


def refuse_unlike_signatures(models: Mapping[str, Scores]) -> None:
    (baseline, first), *others = models.items()
    ours = first.signature_fields
    for name, scores in others:
        theirs = scores.signature_fields
        unlike = [
            f"{field} ({ours.get(field, 'not set')} against {theirs.get(field, 'not set')})"
            for field in {**ours, **theirs}
            if field != VERSION_FIELD and ours.get(field) != theirs.get(field)
        ]
        if unlike:
            raise InputError(
                f"{quoted(baseline)} and {quoted(name)} cannot be compared: their signatures "
                f"differ in {', '.join(unlike)}. Score both on the same labels and images, with "
                "the same options."
            )


def unequal_cut(models: Mapping[str, Scores]) -> UnequalCut | None:
    """The highest cut, if another model has more predictions below it than chance would give."""
    found = {name: scores.predictions.score for name, scores in models.items()}
    # A model that gives every prediction one score has no cut to speak of.
    found = {name: scores for name, scores in found.items() if len(scores) and np.ptp(scores)}
    if len(found) < 2:
        return None
    highest = max(found, key=lambda name: found[name].min())
    lowest = min(found, key=lambda name: found[name].min())
    cut, floor = float(found[highest].min()), float(found[lowest].min())

    def is_unequal(min_score: float) -> bool:
        kept = (scores[scores >= min_score] for scores in found.values())
        return any(_reaches_lower(scores, found[highest]) for scores in kept)

    if 0 <= floor <= cut < NEGLIGIBLE_SCORE or not is_unequal(floor):
        return None
    rounded = (float(Context(n, ROUND_FLOOR).create_decimal(repr(cut))) for n in range(2, 18))
    min_score = next(each for each in rounded if not is_unequal(each))
    return UnequalCut(
        min_score,
        f"The predictions seem to have been cut at different scores: {quoted(highest)} has none "
        f"below {cut:.3g}, while {quoted(lowest)} goes down to {floor:.3g}, which favours it. "
        f"--min-score {min_score!r} makes them comparable.",
    )


def _reaches_lower(scores: Floats, cut_scores: Floats) -> bool:
    below = int((scores < cut_scores.min()).sum())
    # The chance that so many of the lowest scores of both models all belong to this one.
    return below > 0 and below * log(len(scores) / (len(scores) + len(cut_scores))) < log(BY_CHANCE)
