"""torchmetrics' settings as a protocol, and the engine's figures under torchmetrics' keys."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from detscore.api.evaluation import score_tables
from detscore.api.result import Result
from detscore.protocols.benchmarks import COCO
from detscore.protocols.protocol import Protocol
from detscore.protocols.thresholds import find_threshold
from detscore.scoring.curves import Figures, curves
from detscore.scoring.summary import class_mean, recall_figures
from detscore.tables.arrays import Floats
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError, quoted
from detscore.tables.tasks import Task


class Settings(NamedTuple):
    iou_type: tuple[Task, ...]
    iou_thresholds: list[float]
    rec_thresholds: list[float]
    max_detection_thresholds: list[int]
    average: str

    def protocol(self) -> Protocol:
        *smaller, largest = self.max_detection_thresholds
        return replace(
            COCO,
            iou_thresholds=tuple(self.iou_thresholds),
            max_dets=largest,
            recall_caps=tuple(smaller),
            lifts_cap=False,
        )


def checked_settings(
    iou_type: str | Sequence[str],
    iou_thresholds: Sequence[float] | None,
    rec_thresholds: Sequence[float] | None,
    caps: Sequence[int] | None,
    average: str,
) -> Settings:
    tasks = (iou_type,) if isinstance(iou_type, str) else tuple(iou_type)
    if not tasks or not {*tasks} <= {"bbox", "segm"}:
        raise InputError(f"iou_type must be 'bbox', 'segm' or both, not {quoted(iou_type)}.")
    if average not in ("macro", "micro"):
        raise InputError(f"average must be 'macro' or 'micro', not {quoted(average)}.")
    recalls = _numbers(rec_thresholds, "rec_thresholds") or _float32_grid(0, 1, 101)
    if recalls != sorted(recalls) or not 0 <= recalls[0] <= recalls[-1] <= 1:
        raise InputError(f"rec_thresholds must rise from 0 to 1, not {quoted(rec_thresholds)}.")
    limits = sorted(map(int, _numbers(caps, "max_detection_thresholds") or (1, 10, 100)))
    if len(limits) != 3 or limits[0] < 1:
        raise InputError(
            f"max_detection_thresholds must be three numbers above 0, not {quoted(caps)}."
        )
    ious = _numbers(iou_thresholds, "iou_thresholds") or _float32_grid(0.5, 0.95, 10)
    return Settings(cast("tuple[Task, ...]", tasks), ious, recalls, limits, average)


def _numbers(given: Sequence[float] | None, name: str) -> list[float]:
    try:
        return [] if given is None else list(map(float, given))
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a list of numbers, not {quoted(given)}.") from None


def _float32_grid(first: float, last: float, count: int) -> list[float]:
    """The floats of `torch.linspace`, which steps inwards from both ends. They move AP a little."""
    first, last = np.array([first, last], np.float32).tolist()
    step = float(np.float32(last - first) / np.float32(count - 1))
    at = np.arange(count)
    grid = np.where(at < count // 2, first + step * at, last - step * (count - 1 - at))
    return list(map(float, grid.astype(np.float32)))


def results_of(
    truth: GroundTruth, predictions: Predictions, settings: Settings, *, pooled: bool
) -> dict[Task, Result]:
    # There, an area of 0 stands for none.
    truth = replace(truth, area=np.where(truth.area > 0, truth.area, np.nan))
    results = {}
    for task in sorted(settings.iou_type, reverse=True):
        results[task] = score_tables(
            truth,
            predictions,
            {"task": task, "protocol": settings.protocol(), "class_agnostic": pooled},
        )
        # Given both, it sizes labels by their masks for the boxes too.
        truth = replace(truth, area=results[task].scene.geometry.object_areas)
        predictions = replace(predictions, area=None)
    return {task: results[task] for task in settings.iou_type}


def summary_of(result: Result, settings: Settings) -> dict[str, Any]:
    figures, protocol = _at_recalls(result, settings), result.protocol
    ap = figures.ap.mean(axis=2)
    columns = {"map": ap[:, 0]}
    for percent in (50, 75):
        lane = find_threshold(protocol.iou_thresholds, percent / 100)
        columns[f"map_{percent}"] = np.empty(0) if lane is None else figures.ap[:, 0, lane]
    columns |= {f"map_{size.name}": ap[:, at] for at, size in enumerate(protocol.size_ranges, 1)}
    columns |= {f"mar_{name[3:]}": values for name, values in recall_figures(figures, protocol)}
    return {name: _as_reported(class_mean(values)) for name, values in columns.items()}


def class_figures_of(result: Result | None, settings: Settings) -> dict[str, Any]:
    """In the order of the classes' ids. Without a result, each is a single -1."""
    names = "map_per_class", f"mar_{settings.max_detection_thresholds[-1]}_per_class"
    if result is None:
        return {name: _as_reported(np.nan) for name in names}
    order = np.argsort(class_ids(result.truth))
    return {
        name: _as_reported(values[order, 0].mean(axis=1))
        for name, values in zip(names, _at_recalls(result, settings)[:2], strict=True)
    }


def class_ids(truth: GroundTruth) -> Any:
    try:
        return np.array(truth.classes.ids, np.int32)
    except (ValueError, OverflowError):
        raise InputError("MeanAveragePrecision takes labels that are 32-bit integers.") from None


def _at_recalls(result: Result, settings: Settings) -> Figures:
    grid = np.array(settings.rec_thresholds)
    return curves(result.scene, result.outcomes, result.ranked, result.workers, grid=grid)


def _as_reported(values: Floats | float) -> Any:
    return np.array(np.nan_to_num(values, nan=-1), np.float32).squeeze()
