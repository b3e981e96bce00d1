"""Turns a pandas frame into an Arrow table, whatever its cells hold."""

import json
from pathlib import PurePath
from typing import Any

import pyarrow as pa


def from_pandas(frame: Any) -> pa.Table:
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    columns = [_from_series(series) for _, series in frame.items()]
    return pa.table(columns, list(map(str, frame.columns)))


def _from_series(series: Any) -> pa.Array:
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        # A column of several types, such as polygons and run lengths, is read as CSV's text is.
        texts = [
            None if missing else _as_text(value)
            for value, missing in zip(series, series.isna(), strict=True)
        ]
        return pa.array(texts, pa.large_string())


def _as_text(value: Any) -> str:
    if isinstance(value, str | PurePath):
        return str(value)

    def plain(part: Any) -> Any:
        if isinstance(part, bytes):
            return part.decode("latin-1")
        if part is value and getattr(part, "ndim", 0) == 2 and part.shape[1] > 4:
            from detscore.formats.memory.mask_values import encode_bitmap

            return encode_bitmap(part)
        return part.tolist() if hasattr(part, "tolist") else str(part)

    return json.dumps(value, default=plain)
