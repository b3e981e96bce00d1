"""Checks on the labels: their faults, and how many each class has."""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.box_bias import Bias
from detscore.analysis.diagnosis.findings.finding import (
    FEW_OBJECTS,
    FEWEST_FAULTS,
    NOTABLE_GAIN,
    WIDE_GAP,
    Finding,
)
from detscore.analysis.diagnosis.label_audit import DUPLICATE, MISSING, WRONG_CLASS
from detscore.scoring.summary import class_mean
from detscore.tables.arrays import Floats
from detscore.tables.errors import counted, listed, quoted

RARE_SHARE, VERY_RARE_SHARE = 1 / 10, 1 / 50  # Of the commonest class's objects.
FAULTY_SHARE, REPEATED_SHARE = 0.02, 0.005
# A model that is wrong more often than this when it is sure is no witness against the labels.
CREDIBLE_SHARE = 1 / 3
REVIEW = "Review the suspect labels; --export-suspects FILE saves them all."


def label_bias(answers: Answers) -> Iterator[Finding]:
    bias = answers.box_bias
    classes = {name: own for name, own in bias.per_class.items() if own.clear}
    # A pose's box does not move its score, and is often just the extent of its points.
    if answers.result.task == "keypoints" or not (classes or bias.overall.clear):
        return
    metric, before, after, class_before, class_after = bias.correction
    if after - before < 2 * NOTABLE_GAIN:
        return
    if bias.overall.clear:
        subject, shown = "Labels", bias.overall
    else:
        gains = dict(zip(bias.per_class, class_after - class_before, strict=True))
        name = max(classes, key=gains.__getitem__)
        subject, shown = f"Labels of {quoted(name)}", classes[name]
    yield Finding(
        "label_bias",
        f"{subject} differ from the predictions by a steady bias: {_bias_in_words(shown)}. With "
        f"bias removed, box {metric} would be {after:.3f}, not {before:.3f}.",
        "Check that these labels were drawn by the same rule as those for training, and that "
        "resizing and padding are undone exactly.",
        after - before,
    )


def _bias_in_words(bias: Bias) -> str:
    size = f"{bias.width:.2f} times as wide and {bias.height:.2f} times as high"
    shifts = [
        f", {abs(shift):.0%} of a box {sides[shift > 0]}"
        for shift, sides in ((bias.x, ("to the left", "to the right")), (bias.y, ("up", "down")))
        if abs(shift) >= 0.01
    ]
    return f"{size}{''.join(shifts)}, over {bias.pairs:,} pairs"


def duplicate_labels(answers: Answers) -> Iterator[Finding]:
    audit, required = answers.suspect_labels, answers.ledger.required
    repeats = int(required[audit.object[audit.kind == DUPLICATE]].sum())
    if repeats >= FEWEST_FAULTS and (share := repeats / required.sum()) >= REPEATED_SHARE:
        message = f"{repeats:,} labels repeat another, so their objects must be found twice."
        yield Finding("duplicate_labels", message, REVIEW, share)


class _Witnesses(NamedTuple):
    """The predictions that score at least as high as some share of the hits."""

    score: float
    suspects: int
    hits: int

    @classmethod
    def above(cls, quantile: float, suspect_scores: Floats, hit_scores: Floats) -> "_Witnesses":
        score = float(np.quantile(hit_scores, quantile))
        return cls(score, int((suspect_scores >= score).sum()), int((hit_scores >= score).sum()))

    @property
    def share(self) -> float:
        return self.suspects / (self.suspects + self.hits)

    @property
    def are_many(self) -> bool:
        return self.suspects >= FEWEST_FAULTS and self.share >= FAULTY_SHARE


def contradicted_labels(answers: Answers) -> Iterator[Finding]:
    audit, ledger = answers.suspect_labels, answers.ledger
    if not len(ledger.hits):
        return
    for kind, code, fault, where in (
        (MISSING, "missing_labels", "seem to be missing", "no label"),
        (WRONG_CLASS, "wrong_class_labels", "may have the wrong class", "another class's label"),
    ):
        rows = audit.prediction[audit.kind == kind]
        rows = rows[ledger.scores.objects[ledger.predictions.label[rows]] > 0]
        scores = ledger.predictions.score[rows], ledger.hit_scores
        sure, surest = _Witnesses.above(1 / 2, *scores), _Witnesses.above(3 / 4, *scores)
        # An object with a faulty label scores like any other, so about half of these are among the
        # surest too. The model's own mistakes thin out there, by more than two standard errors.
        thin_out = surest.suspects < sure.suspects / 2 - sqrt(sure.suspects) and not surest.are_many
        if sure.are_many and sure.share <= CREDIBLE_SHARE and not thin_out:
            yield Finding(
                code,
                f"Some labels {fault}: {sure.suspects:,} of the model's "
                f"{sure.suspects + sure.hits:,} surest predictions ({sure.share:.1%}, scoring "
                f"{sure.score:.3g} or more) lie on {where}.",
                REVIEW,
                sure.share,
            )


def class_imbalance(answers: Answers) -> Iterator[Finding]:
    result = answers.result
    objects, names = result.objects, result.truth.classes.names
    ap = result.figures.ap[:, 0, answers.ledger.lane]
    rare = (objects > 0) & (objects <= RARE_SHARE * objects.max())
    if not rare.any():
        return
    rare_ap, common_ap = class_mean(ap[rare]), class_mean(ap[~rare])
    rarest = np.flatnonzero(rare)[objects[rare].argmin()]
    gap = common_ap - rare_ap
    if gap >= WIDE_GAP or objects[rarest] <= VERY_RARE_SHARE * objects.max():
        yield Finding(
            "class_imbalance",
            f"The classes are imbalanced: {quoted(names[int(objects.argmax())])} has "
            f"{counted(objects.max(), 'object')} and {quoted(names[rarest])} {objects[rarest]:,}. "
            f"{answers.errors.metric} is {rare_ap:.3f} over the {counted(rare.sum(), 'class')} "
            f"with at most a tenth as many as the first, and {common_ap:.3f} over the rest.",
            "Label more of the rare classes, or sample their images more often in training.",
            max(gap, 0) * rare.sum() / np.count_nonzero(objects),
        )


def few_objects(answers: Answers) -> Iterator[Finding]:
    objects, names = answers.result.objects, answers.result.truth.classes.names
    few = np.flatnonzero((objects > 0) & (objects < FEW_OBJECTS))
    if len(few):
        few = few[np.argsort(objects[few], kind="stable")]
        yield Finding(
            "few_objects",
            f"Too few objects to trust the AP of {counted(len(few), 'class')}: "
            f"{listed([names[label] for label in few.tolist()], 3)}. With fewer than "
            f"{FEW_OBJECTS}, a single one moves a class's AP by about 0.1 or more.",
            "Label more of them for validation. `detscore eval --ci` shows the uncertainty.",
            sqrt((1 / objects[few] ** 2).sum()) / np.count_nonzero(objects),
        )
