"""Checks on the labels: their faults, and how many each class has."""

from collections.abc import Iterator
from math import sqrt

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
from detscore.analysis.diagnosis.label_audit import KINDS
from detscore.scoring.summary import class_mean
from detscore.tables.errors import counted, listed, quoted

RARE_SHARE, VERY_RARE_SHARE = 1 / 10, 1 / 50  # Of the commonest class's objects.
FAULTY_SHARE, REPEATED_SHARE = 0.02, 0.005
# A model that is wrong more often than this when it is sure is no witness against the labels.
CREDIBLE_SHARE = 1 / 3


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


def label_faults(answers: Answers) -> Iterator[Finding]:
    audit, ledger = answers.suspect_labels, answers.ledger
    look = "Review the suspect labels; --export-suspects FILE saves them all."
    repeats = int(ledger.required[audit.object[audit.kind == KINDS.index("duplicate")]].sum())
    if repeats >= FEWEST_FAULTS and (share := repeats / ledger.required.sum()) >= REPEATED_SHARE:
        message = f"{repeats:,} labels repeat another, so their objects must be found twice."
        yield Finding("duplicate_labels", message, look, share)
    # An object with a faulty label scores like any other, whereas true mistakes score lower.
    typical = ledger.typical_score
    sure = int(np.count_nonzero(ledger.hit_scores >= typical))
    for kind, code, fault, where in (
        ("missing", "missing_labels", "seem to be missing", "no label"),
        ("wrong_class", "wrong_class_labels", "may have the wrong class", "another class's label"),
    ):
        rows = audit.prediction[audit.kind == KINDS.index(kind)]
        rows = rows[ledger.scores.objects[ledger.predictions.label[rows]] > 0]
        count = int(np.count_nonzero(ledger.predictions.score[rows] >= typical))
        share = count / max(count + sure, 1)
        if count >= FEWEST_FAULTS and FAULTY_SHARE <= share <= CREDIBLE_SHARE:
            yield Finding(
                code,
                f"Some labels {fault}: {count:,} of the model's {count + sure:,} surest "
                f"predictions ({share:.1%}, scoring {typical:.3g} or more) lie on {where}.",
                look,
                share,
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
