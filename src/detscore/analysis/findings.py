"""What stands out in a diagnosis, in plain words. Each check is silent for a healthy model."""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np

from detscore.analysis.answers import Answers
from detscore.analysis.box_bias import Bias
from detscore.analysis.iou_curve import rescored
from detscore.analysis.label_audit import KINDS
from detscore.analysis.suspicions import FEWEST_TO_SEE_A_CUT, HIGH_CUT, LOW_SCORE, low_score_causes
from detscore.scoring.counting import Counts
from detscore.scoring.summary import class_mean
from detscore.tables.errors import counted, listed, quoted

TIGHT_SHARE = 0.72  # Of the AP at the lowest threshold, for the mean over all thresholds.
SMALL_AREA = 32**2
FEW_OBJECTS = 10
RARE_SHARE, VERY_RARE_SHARE = 1 / 10, 1 / 50  # Of the commonest class's objects.
FAULTY_SHARE, REPEATED_SHARE, FEWEST_FAULTS = 0.02, 0.005, 3
# A model that is wrong more often than this when it is sure is no witness against the labels.
CREDIBLE_SHARE = 1 / 3
WIDE_GAP, CHOSEN_SLICE_GAP = 0.15, 0.1
CLEAR_ERRORS = 3
NOTABLE_GAIN = 0.005
COSTLY_ERRORS = {"cls": 0.05, "dupe": 0.03, "loc": 0.1, "bkg": 0.1, "miss": 0.1}
SYMPTOMS = {
    "swapped_classes": ("class_confusion", "wrong_class_labels"),
    "missing_labels": ("false_alarms",),
    "cap": ("missed_objects",),
}


class Finding(NamedTuple):
    code: str
    message: str
    """What was seen, with its evidence."""
    next_step: str
    weight: float
    """Roughly the AP at stake. It ranks the findings."""


def find(answers: Answers) -> list[Finding]:
    # Any other finding would be a mere symptom of these.
    if blocking := list(_nothing_to_diagnose(answers)):
        return blocking
    checks = (
        _cut_predictions,
        _cutting_cap,
        _label_bias,
        _label_faults,
        _loose_localisation,
        _small_objects,
        _class_imbalance,
        _costly_errors,
        _swapped_classes,
        _weak_slices,
        _few_objects,
    )
    findings = [finding for check in checks for finding in check(answers)]
    explained = {symptom for finding in findings for symptom in SYMPTOMS.get(finding.code, ())}
    kept = (f._replace(weight=float(f.weight)) for f in findings if f.code not in explained)
    return sorted(kept, key=lambda finding: -finding.weight)


def _nothing_to_diagnose(answers: Answers) -> Iterator[Finding]:
    result = answers.result
    check = "Check the paths, the split, and any --classes, --only-images or --min-score."
    if not result.objects.any():
        yield Finding("no_objects", "There is no object to find, so AP is undefined.", check, 1)
    elif not len(result.predictions):
        yield Finding("no_predictions", "There are no predictions, so AP is 0.", check, 1)
    elif class_mean(result.figures.ap[:, 0, 0]) < LOW_SCORE:
        step = "Draw one image's labels and predictions, correct the files, and score them again."
        yield from (Finding("near_zero", cause, step, 1) for cause in low_score_causes(result))


def _cut_predictions(answers: Answers) -> Iterator[Finding]:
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


def _cutting_cap(answers: Answers) -> Iterator[Finding]:
    result, primary = answers.result, answers.result.primary
    scene, cap = result.scene, result.protocol.max_dets
    if dropped := int(np.count_nonzero(scene.places >= scene.cap)):
        uncapped = rescored(result, max_dets=None, size_ranges=(), recall_caps=()).metrics[primary]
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


def _label_bias(answers: Answers) -> Iterator[Finding]:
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


def _label_faults(answers: Answers) -> Iterator[Finding]:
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


def _loose_localisation(answers: Answers) -> Iterator[Finding]:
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
    return gap if gap >= max(least, CLEAR_ERRORS * error) else 0


def _small_objects(answers: Answers) -> Iterator[Finding]:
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


def _class_imbalance(answers: Answers) -> Iterator[Finding]:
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


def _costly_errors(answers: Answers) -> Iterator[Finding]:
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


def _swapped_classes(answers: Answers) -> Iterator[Finding]:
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


def _weak_slices(answers: Answers) -> Iterator[Finding]:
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


def _few_objects(answers: Answers) -> Iterator[Finding]:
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
