"""Checks on the model's own weaknesses."""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.findings.finding import (
    FEW_OBJECTS,
    FEWEST_FAULTS,
    WIDE_GAP,
    Finding,
)
from detscore.scoring.counting import Counts
from detscore.tables.errors import counted, quoted

TIGHT_SHARE = 0.72  # Of the AP at the lowest threshold, for the mean over all thresholds.
SMALL_AREA = 32**2
CHOSEN_SLICE_GAP = 0.1
STANDARD_ERRORS = 3  # A gap of fewer may be chance.
# The gain in AP from which each type of error is worth a finding.
COSTLY_ERRORS = {"cls": 0.05, "dupe": 0.03, "loc": 0.1, "bkg": 0.1, "miss": 0.1}


def loose_localisation(answers: Answers) -> Iterator[Finding]:
    result, (points, falls_at) = answers.result, answers.iou_curve
    (lowest, start), *_ = points.items()
    mean = float(np.mean([at.ap for at in points.values()]))
    shapes = {"keypoints": "keypoints", "segm": "masks", "boundary": "mask boundaries"}
    name, overlap = shapes.get(result.task, "boxes"), "OKS" if result.truth.keypoints else "IoU"
    step = (
        "Train and predict at a higher resolution, and check that the labels are tight and "
        "consistent."
    )
    if falls_at is not None and mean < TIGHT_SHARE * start.ap:
        yield Finding(
            "loose_localisation",
            f"Objects are found, but their {name} are loose: AP is {start.ap:.3f} at {overlap} "
            f"{lowest:g}, falls away from {falls_at:g}, and averages {mean:.3f} up to "
            f"{max(points):g}.",
            step,
            # Not all of the gap can be won: even two people's labels differ.
            (start.ap - mean) / 2,
        )
    elif (loose := answers.errors["loc"]).gain >= COSTLY_ERRORS["loc"]:
        yield Finding(
            "loose_localisation",
            f"{counted(loose.count, 'prediction')} lie on an object too loosely to count. "
            f"Tighter {name} would add {loose.gain:.3f} to {answers.errors.metric}.",
            step,
            loose.gain,
        )


def _recall_gap(part: Counts, rest: Counts, least: float) -> float:
    """How much lower the part's recall is, if that is more than chance; else 0."""
    sizes = part.tp + part.fn, rest.tp + rest.fn
    if min(sizes) < FEW_OBJECTS:
        return 0
    pooled, gap = (part.tp + rest.tp) / sum(sizes), rest.recall - part.recall
    error = sqrt(pooled * (1 - pooled) * (1 / sizes[0] + 1 / sizes[1]))
    return gap if gap >= max(least, STANDARD_ERRORS * error) else 0


def small_objects(answers: Answers) -> Iterator[Finding]:
    result, ledger = answers.result, answers.ledger
    areas = result.scene.geometry.object_areas[ledger.required]
    missed = ledger.missed_from(result.operating_score)[ledger.required]
    small, which = areas <= SMALL_AREA, "up to 32 x 32 pixels"
    if min(small.sum(), (~small).sum()) < FEW_OBJECTS:
        small, which = areas <= np.quantile(areas, 0.25), "in the smallest quarter"
    part, rest = (
        Counts(int((each & ~missed).sum()), 0, int((each & missed).sum()))
        for each in (small, ~small)
    )
    if gap := _recall_gap(part, rest, WIDE_GAP):
        yield Finding(
            "small_objects",
            f"Small objects are missed: recall is {part.recall:.3f} for the {small.sum():,} "
            f"objects {which}, and {rest.recall:.3f} for the rest.",
            "Use a higher resolution or a finer feature level, or predict on tiles.",
            gap * small.mean(),
        )


def costly_errors(answers: Answers) -> Iterator[Finding]:
    errors, pairs = answers.errors, answers.confusion.pairs
    words = {
        "cls": (
            "class_confusion",
            "predictions have the wrong class",
            "Look at examples of the pair: sharpen the labelling rule, or merge with --rename.",
        ),
        "dupe": (
            "duplicate_predictions",
            "predictions repeat another",
            "Apply non-maximum suppression, or lower its IoU threshold.",
        ),
        "bkg": (
            "false_alarms",
            "predictions lie on background",
            "Look at the worst images, and add such backgrounds to the training set. If they "
            "show real objects, then labels are missing.",
        ),
        "miss": (
            "missed_objects",
            "objects have no prediction near them",
            "See in the slices which objects these are, and train on more like them.",
        ),
    }
    for name, (code, seen, step) in words.items():
        count, gain = errors[name]
        if gain >= COSTLY_ERRORS[name] and count >= FEWEST_FAULTS:
            message = f"{count:,} {seen}. Fixing that would add {gain:.3f} to {errors.metric}."
            if name == "cls" and pairs:
                message += (
                    f" Most often, {quoted(pairs[0].true)} is taken for "
                    f"{quoted(pairs[0].predicted)} ({counted(pairs[0].count, 'time')})."
                )
            yield Finding(code, message, step, gain)


def weak_slices(answers: Answers) -> Iterator[Finding]:
    point = answers.result.operating_point
    for attribute, slices in answers.chosen_slices.items():
        found = []
        for value, part in slices.items():
            rest = Counts(max(point.tp - part.tp, 0), 0, max(point.fn - part.fn, 0))
            if gap := _recall_gap(part, rest, CHOSEN_SLICE_GAP):
                found.append((gap * part.objects / (point.tp + point.fn), value, part, rest))
        if found:
            weight, value, part, rest = max(found, key=lambda each: each[0])
            yield Finding(
                "weak_slice",
                f"Where {quoted(attribute)} is {quoted(value)}, recall is {part.recall:.3f} over "
                f"{counted(part.objects, 'object')}, against {rest.recall:.3f} elsewhere.",
                "Add training data of that kind.",
                weight,
            )
