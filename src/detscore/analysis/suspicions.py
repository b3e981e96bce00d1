"""Recognises the mistakes in files that make a good model look bad."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from detscore.protocols.benchmarks import COCO
from detscore.scoring.census import sampled_boxes, sampling_step
from detscore.scoring.geometry import box_areas
from detscore.scoring.scores import Scores
from detscore.scoring.summary import class_mean
from detscore.tables.arrays import Bools, Floats
from detscore.tables.checks import repeated_rows
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import counted

# Validators keep scores down to 0.001 or 0.05; deployments cut at 0.25 or more.
HIGH_CUT = 0.2
FEWEST_TO_SEE_A_CUT = 20
LOW_SCORE = 0.15
NEAR_ZERO = 0.03
FEWEST_TO_SEE_CHANCE = 100
SUSPECT_SHARE = 0.25  # Of the labels. A few odd areas occur in any data set.
QUICK_RULE = replace(COCO, iou_thresholds=(0.5,), size_ranges=(), recall_caps=())


def suspicions(scores: Scores) -> list[str]:
    checks = (
        _unheeded_ignore,
        _dropped_repeats,
        _nothing_verified,
        _high_cut,
        _conf_in_percent,
        _impossible_areas,
    )
    notes = [note for check in checks for note in check(scores)]
    if class_mean(scores.figures.ap[:, 0, 0]) < LOW_SCORE and scores.census.count:
        notes += low_score_causes(scores)
    return notes


def _unheeded_ignore(scores: Scores) -> tuple[str, ...]:
    truth = scores.truth
    if scores.protocol.honours_ignore:
        return ()
    return truth.row_notes(
        truth.marked_ignore & ~truth.crowd & ~truth.difficult,
        "label",
        "marked `ignore`, which this protocol disregards, as pycocotools does. "
        "Mark them `difficult` or `iscrowd` to leave them out.",
    )


def _dropped_repeats(scores: Scores) -> Iterator[str]:
    if scores.protocol.repeated_labels == "drop" and (repeats := repeated_rows(scores.truth).sum()):
        yield f"This protocol leaves out {counted(int(repeats), 'repeated label')}."


def _nothing_verified(scores: Scores) -> Iterator[str]:
    if scores.protocol.federated and scores.truth.verified is None:
        yield (
            "The labels do not say which classes were looked for in each image, so this protocol "
            "counts a false positive only where the image has an object of its class. "
            "That raises AP."
        )


def _high_cut(scores: Scores) -> Iterator[str]:
    if scores.census.count < FEWEST_TO_SEE_A_CUT or scores.selection.min_score is not None:
        return
    lowest, highest = scores.census.score_range
    if HIGH_CUT <= lowest < highest <= 1:
        yield (
            f"No prediction scores below {lowest:.3g}, so they seem to have been cut already, "
            "which lowers AP. Save them with a threshold such as 0.001."
        )


def _conf_in_percent(scores: Scores) -> Iterator[str]:
    conf = scores.conf or 0
    if conf > 1 and scores.census.count and scores.census.score_range[1] <= 1:
        yield f"No prediction reaches --conf {conf:g}, since all scores are 1 or less."


def _impossible_areas(scores: Scores) -> tuple[str, ...]:
    """OKS is scaled by `area`, so a wrong one moves every figure; otherwise only AP by size."""
    truth, protocol = scores.truth, scores.protocol
    is_pose = scores.task == "keypoints"
    if not (protocol.pose_area == "stated" if is_pose else protocol.size_ranges):
        return ()
    step = sampling_step(len(truth))
    if not len(truth) or _area_is_impossible(truth[::step]).mean() < SUSPECT_SHARE:
        return ()
    effect = "OKS is scaled by it, so the score is wrong" if is_pose else "AP by size is wrong"
    return truth.row_notes(
        _area_is_impossible(truth),
        "label",
        f"with an `area` that cannot be right for its box. {effect}. Correct or remove the areas.",
    )


def _area_is_impossible(truth: GroundTruth) -> Bools:
    boxes = box_areas(truth)
    # Far too small even for a thin shape, or larger than the box by more than rounding explains.
    return (boxes > 0) & ((truth.area < 0.02 * boxes) | (truth.area > 1.5 * boxes + 16))


def low_score_causes(scores: Scores) -> Iterator[str]:
    """Scores a sample of the boxes again under each usual mistake."""
    truth, predictions = sampled_boxes(scores.truth, scores.census.step), scores.census.sample()
    as_given = _quick_score(truth, predictions)
    trials = [(_quick_score(*tables), cause) for cause, tables in _repairs(truth, predictions)]
    best, cause = max(trials, default=(0.0, ""), key=lambda trial: trial[0])
    # A repair must help by a large factor, and by more than noise on a score near zero.
    if best > max(3 * as_given, as_given + 0.1):
        yield f"The score is low because {cause}. Corrected, box mAP50 is about {best:.2f}."
    elif class_mean(scores.figures.ap[:, 0, 0]) >= NEAR_ZERO and not _no_better_than_chance(
        truth, predictions, as_given
    ):
        return
    elif as_given > LOW_SCORE and scores.task != "bbox":
        yield (
            f"The score is near zero although the boxes fit (mAP50 about {as_given:.2f}). Are the "
            "masks or keypoints in the pixels of the original image, and in the labels' order?"
        )
    elif _pooled_score(truth, predictions) > max(3 * as_given, LOW_SCORE):
        yield (
            "The score is near zero because the classes disagree, although the boxes fit. "
            "Give the model's own class list with --pred-names."
        )
    elif len(truth) and _looks_normalised(predictions) != _looks_normalised(truth):
        side = "predicted" if _looks_normalised(predictions) else "labelled"
        yield (
            f"The score is near zero, and only the {side} boxes all lie within 0..1. "
            "Are they normalised, and the others in pixels?"
        )
    else:
        yield (
            "The score is near zero: hardly any prediction meets a label. If the model is trained, "
            "they may be for other images (the wrong split), or for resized ones. They cover "
            f"{scores.census.images:,} of {counted(len(truth.images), 'image')}."
        )


def _no_better_than_chance(truth: GroundTruth, predictions: Predictions, as_given: float) -> bool:
    """Among dense objects, the predictions for any other image score above zero too."""
    images, rank = np.unique(predictions.image, return_inverse=True)
    if len(images) < 2 or len(truth) < FEWEST_TO_SEE_CHANCE:
        return False
    # Half the set away, since neighbours may be frames of one video.
    misplaced = replace(predictions, image=np.roll(images, len(images) // 2)[rank])
    return as_given < min(1.5 * _quick_score(truth, misplaced), LOW_SCORE)


def _looks_normalised(table: GroundTruth | Predictions) -> bool:
    """A side that is known to be, or that has no boxes, says nothing of a mistake."""
    return not table.normalised and len(table) > 0 and bool(table.boxes_xywh.max() <= 2)


def _quick_score(truth: GroundTruth, predictions: Predictions) -> float:
    return float(np.nan_to_num(Scores(truth, predictions, "bbox", QUICK_RULE).map50))


def _pooled_score(truth: GroundTruth, predictions: Predictions) -> float:
    return _quick_score(
        replace(truth, label=np.zeros_like(truth.label)),
        replace(predictions, label=np.zeros_like(predictions.label)),
    )


def _repairs(
    truth: GroundTruth, predictions: Predictions
) -> Iterator[tuple[str, tuple[GroundTruth, Predictions]]]:
    for mistake, boxes in _box_readings(predictions):
        yield f"the predicted boxes {mistake}", (truth, replace(predictions, boxes_xywh=boxes))
    for mistake, boxes in _box_readings(truth):
        yield f"the labelled boxes {mistake}", (replace(truth, boxes_xywh=boxes), predictions)
    # With two classes both shifts do the same, so the likelier word comes first.
    shifts = [(1, "low"), (-1, "high")]
    for shift, word in shifts if (predictions.label == 0).any() else shifts[::-1]:
        label = (predictions.label + np.int32(shift)) % np.int32(len(truth.classes))
        cause = f"the predicted classes are shifted, each one too {word}"
        yield cause, (truth, replace(predictions, label=label))


def _box_readings(table: GroundTruth | Predictions) -> Iterator[tuple[str, Floats]]:
    """Each way in which the boxes may have been meant, with the xywh pixels that it gives."""
    boxes, unit = table.boxes_xywh, ""
    sizes = table.images.sizes[table.image]
    if _looks_normalised(table) and not np.isnan(sizes).any():
        boxes, unit = boxes * np.tile(sizes, 2), "normalised to 0..1 and "
        yield "are normalised to 0..1, not in pixels", boxes
    near, far = boxes[:, :2], boxes[:, 2:]
    layouts = {
        "x1, y1, x2, y2 (xyxy)": (near, far - near),
        "centre, width, height (cxcywh)": (near - far / 2, far),
        "y1, x1, y2, x2 (yxyx)": (near[:, ::-1], (far - near)[:, ::-1]),
    }
    for layout, (corner, size) in layouts.items():
        xywh = np.ascontiguousarray(np.hstack([corner, np.maximum(size, 0)]))
        yield f"are {unit}given as {layout}, not as x, y, width, height (xywh)", xywh
