"""Targets such as `mAP50>=0.85`, and whether a result meets them."""

import re
from typing import NamedTuple

from detscore.scoring.scores import Scores
from detscore.tables.errors import InputError, quoted

# A perfect score under COCO's rule is 0.9999999999999998.
ROUNDING = 1e-12
PATTERN = r"""(?x) \s* (?P<metric> [^\s<>=\[]+ ) \s* (?: \[ (?P<label> .+ ) \] \s* )?
    (?P<sign> [<>]=? ) \s* (?P<target> \d+(?:\.\d*)? | \.\d+ ) \s* (?P<percent> % \s* )?"""


class Requirement(NamedTuple):
    text: str
    metric: str
    class_name: str | None
    sign: str
    target: float


class Verdict(NamedTuple):
    requirement: Requirement
    value: float
    met: bool
    """An undefined figure meets no target."""


def parse_requirement(text: str) -> Requirement:
    """
    >>> parse_requirement("AP50[bus] >= 85%")[1:]
    ('AP50', 'bus', '>=', 0.85)
    """
    parts = re.fullmatch(PATTERN, text)
    if not parts:
        raise InputError(
            f"--require must be like 'mAP50>=0.85' or 'AP50[bus]>=0.7', not {quoted(text)}."
        )
    target = float(parts["target"]) / (100 if parts["percent"] else 1)
    if target > 1:
        raise InputError(f"--require {quoted(text)}: figures run from 0 to 1. Write 0.85 or 85%.")
    return Requirement(text.strip(), parts["metric"], parts["label"], parts["sign"], target)


def judge(scores: Scores, requirement: Requirement) -> Verdict:
    figures = _figures(scores, requirement)
    by_name = {name.casefold(): value for name, value in figures.items()}
    value = by_name.get(requirement.metric.casefold())
    if value is None:
        raise InputError(
            f"--require: there is no figure {quoted(requirement.metric)}. "
            f"Choose from {', '.join(figures)}."
        )
    margin = value - requirement.target if ">" in requirement.sign else requirement.target - value
    return Verdict(
        requirement, value, margin >= -ROUNDING if "=" in requirement.sign else margin > ROUNDING
    )


def _figures(scores: Scores, requirement: Requirement) -> dict[str, float]:
    name = requirement.class_name
    if name is not None and name not in scores.per_class:
        raise InputError(f"--require: there is no class {quoted(name)}.")
    metrics = scores.metrics if name is None else scores.per_class[name].metrics
    if name is None and scores.protocol.fitness:
        metrics = {**metrics, "fitness": scores.fitness}
    counts = scores.operating_point if name is None else scores.per_class[name]
    return {**metrics, "precision": counts.precision, "recall": counts.recall, "f1": counts.f1}
