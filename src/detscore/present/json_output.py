"""Results as strict JSON values, with null for what is undefined."""

from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

from detscore.analysis.requirements import Verdict
from detscore.present.names import threshold_name
from detscore.present.score_view import image_count
from detscore.scoring.counting import Counts, OperatingPoint
from detscore.scoring.scores import Scores

FORMAT_VERSION = 1


def strict(value: Any) -> Any:
    """The same nested values, with None for every NaN and infinity."""
    if isinstance(value, float):
        return value if isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: strict(each) for key, each in value.items()}
    return [strict(each) for each in value] if isinstance(value, list | tuple) else value


def json_document(fields: dict[str, Any]) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, **strict(fields)}


def method_json(scores: Scores) -> dict[str, str]:
    return {"task": scores.task, "protocol": scores.protocol.name, "signature": scores.signature}


def operating_point_json(point: OperatingPoint) -> dict[str, float]:
    return {"conf": point.conf, "iou": point.iou, **counts_json(point)}


def counts_json(counts: Counts) -> dict[str, float]:
    return {name: getattr(counts, name) for name in ("precision", "recall", "f1", "tp", "fp", "fn")}


def scores_json(scores: Scores) -> dict[str, Any]:
    truth, predictions = scores.truth, scores.census
    return json_document(
        {
            **method_json(scores),
            "primary": scores.primary,
            "metrics": scores.metrics,
            "weighted": scores.weighted,
            **({"fitness": scores.fitness} if scores.protocol.fitness else {}),
            "operating_point": operating_point_json(scores.operating_point),
            "by_iou": {
                threshold_name(iou): {"AP": at.ap, **counts_json(at)}
                for iou, at in scores.by_iou.items()
            },
            "per_class": {
                name: {"objects": each.objects, **each.metrics, **counts_json(each)}
                for name, each in scores.per_class.items()
            },
            "inputs": {
                "gt_format": truth.source.format,
                "pred_format": predictions.source.format,
                "images": image_count(scores),
                "objects": len(truth),
                "predictions": predictions.count,
                "images_with_predictions": predictions.images,
            },
            "warnings": scores.warnings,
        }
    )


def verdicts_json(verdicts: Sequence[Verdict]) -> list[dict[str, Any]]:
    return [
        {"requirement": requirement.text, "value": strict(value), "met": met}
        for requirement, value, met in verdicts
    ]
