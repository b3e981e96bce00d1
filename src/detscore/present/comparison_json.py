"""A comparison as strict JSON values."""

from typing import Any

from detscore.analysis.statistics.comparison import Difference, PairedScores
from detscore.present.json_output import (
    json_document,
    method_json,
    operating_point_json,
)
from detscore.tables.detections import GroundTruth

# Two models can differ on half a million objects, which nobody reads as JSON.
MOST_OBJECTS_LISTED = 1000


def comparison_json(paired: PairedScores) -> dict[str, Any]:
    return json_document(
        {
            **method_json(paired.models[paired.baseline]),
            "primary": paired.primary,
            "bootstrap": paired.resampling._asdict(),
            "models": [_model(paired, name) for name in paired.models],
            "differences": list(map(_difference, paired.differences)),
            "per_class": list(map(_difference, paired.per_class)),
            "objects": [
                {
                    "model": model,
                    "baseline": paired.baseline,
                    "gained": len(gained),
                    "lost": len(lost),
                    "gained_objects": _objects(gained),
                    "lost_objects": _objects(lost),
                }
                for model, (gained, lost) in paired.objects.items()
            ],
            "suggested_min_score": paired.suggested_min_score,
            "warnings": paired.warnings,
        }
    )


def _difference(tested: Difference) -> dict[str, Any]:
    fields = vars(tested).items()
    return {key.removesuffix("_name"): value for key, value in fields if key != "images"}


def _model(paired: PairedScores, name: str) -> dict[str, Any]:
    scores = paired.models[name]
    return {
        "name": name,
        "metrics": scores.metrics,
        "intervals": paired.intervals[name],
        "operating_point": operating_point_json(scores.operating_point),
    }


def _objects(objects: GroundTruth) -> list[dict[str, Any]]:
    shown = objects[:MOST_OBJECTS_LISTED]
    columns = (
        each.tolist() for each in (shown.image, shown.label, shown.boxes_xywh, shown.records)
    )
    return [
        {
            "image": shown.images.keys[image],
            "class": shown.classes.names[label],
            "box": box,
            "source": shown.source.key(record),
        }
        for image, label, box, record in zip(*columns, strict=True)
    ]
