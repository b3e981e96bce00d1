"""A diagnosis as strict JSON values."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.deployment import Choices
from detscore.analysis.diagnosis.findings import Finding
from detscore.present.json_output import (
    counts_json,
    json_document,
    method_json,
)
from detscore.present.names import threshold_name
from detscore.present.suspect_files import suspect_json

MOST_CLASSES_IN_MATRIX = 200
WORST_IMAGES = 20


def diagnosis_json(answers: Answers, findings: Sequence[Finding]) -> dict[str, Any]:
    result, errors, curve = answers.result, answers.errors, answers.iou_curve
    thresholds, calibration = answers.thresholds, answers.calibration
    by_class = zip(errors.class_counts.tolist(), errors.class_gains.tolist(), strict=True)
    document = json_document(
        {
            **method_json(result),
            "metrics": result.metrics,
            "findings": [finding._asdict() for finding in findings],
            "ap_by_iou": {threshold_name(iou): at.ap for iou, at in curve.points.items()},
            "counts_by_iou": {
                threshold_name(iou): counts_json(at) for iou, at in curve.points.items()
            },
            "falls_at": curve.falls_at,
            "errors_metric": errors.metric,
            "errors": {name: each._asdict() for name, each in errors.items()},
            "errors_per_class": {
                name: {
                    kind: {"count": count, "gain": gain}
                    for kind, count, gain in zip(errors, *figures, strict=True)
                }
                for name, figures in zip(result.truth.classes.names, by_class, strict=True)
            },
            "confusion": _confusion(answers),
            "weakest_classes": answers.weakest_classes,
            "worst_images": _worst_images(answers),
            "box_bias": _box_bias(answers),
            "thresholds": {
                "goals": {name: float(goal) for name, goal in asdict(thresholds.goals).items()},
                "overall": _choices(thresholds.overall),
                "per_class": {name: _choices(each) for name, each in thresholds.per_class.items()},
            },
            "calibration": {
                name: value if name == "ece" else value.tolist()
                for name, value in vars(calibration).items()
            },
            "slices": {
                attribute: {
                    name: {"objects": each.objects, **each.metrics, **counts_json(each)}
                    for name, each in slices.items()
                }
                for attribute, slices in answers.slices.items()
            },
            "warnings": result.warnings,
        }
    )
    # They hold no NaN, and may be so many that looking for one would take seconds.
    return document | {"suspect_labels": list(map(suspect_json, answers.suspect_labels))}


def _confusion(answers: Answers) -> dict[str, Any]:
    confusion = answers.confusion
    is_small = len(confusion.classes) <= MOST_CLASSES_IN_MATRIX
    return {
        "conf": confusion.conf,
        "iou": confusion.iou,
        "classes": confusion.classes,
        "matrix": confusion.matrix.tolist() if is_small else None,
        "cells": [cell._asdict() for cell in confusion.cells],
    }


def _worst_images(answers: Answers) -> list[dict[str, Any]]:
    confusion, images = answers.confusion, answers.result.truth.images
    return [
        {"image": images.keys[image], "file_name": images.file_names[image]}
        | dict(zip(("tp", "fp", "fn"), confusion.image_counts[image].tolist(), strict=True))
        for image in confusion.worst_images[:WORST_IMAGES]
    ]


def _box_bias(answers: Answers) -> dict[str, Any]:
    bias = answers.box_bias
    metric, before, after, class_before, class_after = bias.correction
    classes = zip(bias.per_class.items(), class_before.tolist(), class_after.tolist(), strict=True)
    return bias.overall._asdict() | {
        "metric": metric,
        "before": before,
        "after": after,
        "per_class": {
            name: own._asdict() | {"before": old, "after": new} for (name, own), old, new in classes
        },
    }


def _choices(choices: Choices) -> dict[str, Any]:
    return {
        goal: point and {"conf": point.conf, **counts_json(point)}
        for goal, point in choices._asdict().items()
    }
