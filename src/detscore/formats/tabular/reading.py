"""The way in for every table. It can be imported without PyArrow, to say that it is missing."""

from collections.abc import Collection, Sequence
from typing import Any, cast

from detscore.formats.options import ReadOptions
from detscore.tables.detections import AnyTable, Predictions
from detscore.tables.optional_libraries import require_libraries
from detscore.workers import Workers


def read_table(
    kind: type[AnyTable],
    given: Any,
    paths: Sequence[str],
    shapes: Collection[str],
    options: ReadOptions,
    workers: Workers,
) -> AnyTable:
    """`given` is a data frame, or what the user calls `paths`."""
    require_libraries(f"Reading {given if paths else 'a data frame'}", "pyarrow")
    import pyarrow as pa

    from detscore.formats.tabular.frames import predictions_from_arrow, truth_from_arrow
    from detscore.formats.tabular.loading import load_files, load_frame

    predicted = kind is Predictions
    if paths:
        cells, source, ready = load_files(str(given), paths, options, workers)
    else:
        cells, source, ready = load_frame(given, "predictions" if predicted else "ground truth")
    convert = predictions_from_arrow if predicted else truth_from_arrow
    table = convert(cells, source, options, shapes, workers, ready)
    del cells
    pa.default_memory_pool().release_unused()  # Or Arrow would keep it all through the scoring.
    return cast("AnyTable", table)
