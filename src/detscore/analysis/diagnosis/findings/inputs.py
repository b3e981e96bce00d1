"""Checks on how the predictions were made, saved and scored."""

from collections.abc import Iterator

import numpy as np

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.findings.finding import (
    FEWEST_FAULTS,
    NOTABLE_GAIN,
    Finding,
)
from detscore.analysis.diagnosis.rescoring import rescored
from detscore.analysis.suspicions import FEWEST_TO_SEE_A_CUT, HIGH_CUT, LOW_SCORE, low_score_causes
from detscore.scoring.summary import class_mean
from detscore.tables.errors import counted, quoted


def nothing_to_diagnose(answers: Answers) -> Iterator[Finding]:
    result = answers.result
    check = "Check the paths, the split, and any --classes, --only-images or --min-score."
    if not result.objects.any():
        yield Finding("no_objects", "There is no object to find, so AP is undefined.", check, 1)
    elif not len(result.predictions):
        yield Finding("no_predictions", "There are no predictions, so AP is 0.", check, 1)
    elif class_mean(result.figures.ap[:, 0, 0]) < LOW_SCORE:
        step = "Draw one image's labels and predictions, correct the files, and score them again."
        yield from (Finding("near_zero", cause, step, 1) for cause in low_score_causes(result))


def cut_predictions(answers: Answers) -> Iterator[Finding]:
    ledger, score = answers.ledger, answers.result.predictions.score
    lowest, unfound = score.min(), int(ledger.required.sum()) - len(ledger.hits)
    is_perfect = not unfound and not ledger.false.any()
    if len(score) < FEWEST_TO_SEE_A_CUT or is_perfect or not HIGH_CUT <= lowest < score.max() <= 1:
        return
    yield Finding(
        "cut_predictions",
        f"The predictions were cut at a high score: none is below {lowest:.3g}. That lowers AP, "
        f"since weaker ones would still count; {counted(unfound, 'object')} got no match.",
        "Save the predictions again with a threshold such as 0.001."
        if answers.result.selection.min_score is None
        else "Leave out --min-score. To count at one score without changing AP, use --conf.",
        unfound / ledger.required.sum() / 2,
    )


def cutting_cap(answers: Answers) -> Iterator[Finding]:
    result, primary = answers.result, answers.result.primary
    scene, cap = result.scene, result.protocol.max_dets
    if dropped := int(np.count_nonzero(scene.places >= scene.cap)):
        uncapped = rescored(result, max_dets=None).metrics[primary]
        if (gain := uncapped - result.metrics[primary]) >= NOTABLE_GAIN:
            yield Finding(
                "cap",
                f"The cap of {cap} for each {result.protocol.cap_scope} drops "
                f"{counted(dropped, 'prediction')}. Without it, {primary} is {uncapped:.3f}, not "
                f"{result.metrics[primary]:.3f}.",
                "Unless you compare with published figures, use --max-dets none.",
                gain,
            )
            return
    predicted = np.diff(scene.ranked.starts)
    most, ledger = int(predicted.max()), answers.ledger
    objects = np.bincount(result.truth.image[ledger.required], minlength=len(predicted))
    beyond = np.maximum(objects - most, 0)[predicted == most]
    # Models are capped at round numbers, and a cap shows as the same count again and again.
    if most % 10 == 0 and np.count_nonzero(beyond) > 1:
        yield Finding(
            "cap",
            f"The model seems to have a cap of its own: no image has more than {most:,} "
            f"predictions, though {np.count_nonzero(beyond):,} that have that many hold more "
            "objects.",
            "Raise the model's limit on detections per image (max_det in Ultralytics).",
            beyond.sum() / objects.sum(),
        )


def swapped_classes(answers: Answers) -> Iterator[Finding]:
    counts = {(true, predicted): count for true, predicted, count in answers.confusion.cells}
    for one, other, there in answers.confusion.pairs:
        back = counts.get((other, one), 0)
        right = counts.get((one, one), 0) + counts.get((other, other), 0)
        if min(there, back) >= FEWEST_FAULTS and there + back > 3 * right:
            yield Finding(
                "swapped_classes",
                f"The classes {quoted(one)} and {quoted(other)} seem to be swapped: each is taken "
                f"for the other ({there:,} and {back:,} times), and only {right:,} are right.",
                "Check the order of the class names, or give the model's own with --pred-names.",
                answers.errors["cls"].gain,
            )
            return
