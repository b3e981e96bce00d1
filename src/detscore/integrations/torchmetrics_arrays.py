"""torchmetrics' `extended_summary`, which is pycocotools' own arrays, handed on."""

import io
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from detscore import compat
from detscore.api.result import Result
from detscore.compat.stored import collector_paused
from detscore.formats.writers.records import JSON, coco_records
from detscore.integrations.torchmetrics_figures import Settings, class_ids
from detscore.tables.arrays import Floats
from detscore.tables.catalogs import Classes
from detscore.tables.detections import GroundTruth, Predictions


def extended_summary_of(result: Result, settings: Settings) -> dict[str, Any]:
    geometry = result.scene.geometry
    ids = [0] if settings.average == "micro" else class_ids(result.truth).tolist()
    with redirect_stdout(io.StringIO()), collector_paused():
        evaluator = compat.COCOeval(
            _data_set(result.truth, geometry.object_areas, ids),
            _data_set(result.predictions, geometry.prediction_areas, ids),
            result.task,
        )
        evaluator.params.iouThrs = np.array(settings.iou_thresholds)
        evaluator.params.recThrs = np.array(settings.rec_thresholds)
        evaluator.params.maxDets = settings.max_detection_thresholds
        evaluator.evaluate()
        evaluator.accumulate()
        ious = {
            cell: each.astype(np.float32) if len(each) else each
            for cell, each in evaluator.ious.items()
        }
        arrays = {name: evaluator.eval[name] for name in ("precision", "recall", "scores")}
        del evaluator  # While the collector is paused, or it would search all the records.
    return {"ious": ious, **arrays}


def _data_set(table: GroundTruth | Predictions, areas: Floats, ids: list[int]) -> Any:
    more = {"id": range(1, len(table) + 1), "area": areas.tolist()}
    records = coco_records(replace(table, classes=Classes.of_ids(ids)), more)
    data_set = compat.COCO()
    data_set.dataset = {
        "images": [{"id": key} for key in table.images.keys],
        "categories": [{"id": key} for key in ids],
        "annotations": msgspec.json.decode(JSON.encode(records)),
    }
    data_set.createIndex()
    return data_set
