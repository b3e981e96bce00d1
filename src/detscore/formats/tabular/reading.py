"""The way in for every table. It can be imported without PyArrow, to say that it is missing."""

from collections.abc import Collection, Sequence
from typing import Any

from detscore.formats.options import ReadOptions
from detscore.formats.tabular.extra import require_pyarrow
from detscore.tables.detections import GroundTruth, Predictions
from detscore.workers import Workers


def read_table_truth(
    given: Any,
    paths: Sequence[str],
    shapes: Collection[str],
    options: ReadOptions,
    workers: Workers,
) -> GroundTruth:
    """`given` is a data frame, or what the user calls `paths`."""
    loaded = _load(given, "ground truth", paths, options, workers)
    from detscore.formats.frames import truth_from_arrow

    return truth_from_arrow(*loaded, options, shapes, workers)


def read_table_predictions(
    given: Any,
    paths: Sequence[str],
    shapes: Collection[str],
    options: ReadOptions,
    workers: Workers,
) -> Predictions:
    loaded = _load(given, "predictions", paths, options, workers)
    from detscore.formats.frames import predictions_from_arrow

    return predictions_from_arrow(*loaded, options, shapes, workers)


def _load(
    given: Any, role: str, paths: Sequence[str], options: ReadOptions, workers: Workers
) -> tuple[Any, Any]:
    require_pyarrow(f"Reading {given if paths else 'a data frame'}")
    from detscore.formats.tabular.loading import load_files, load_frame

    return load_files(str(given), paths, options, workers) if paths else load_frame(given, role)
