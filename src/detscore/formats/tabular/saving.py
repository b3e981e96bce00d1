"""Writes an Arrow table as CSV that is safe in a spreadsheet, or as Parquet with a version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from detscore.formats.disk.spreadsheet import FORMULA, inert
from detscore.formats.disk.writing import maybe_compressed
from detscore.formats.tabular.buffers import is_text
from detscore.formats.tabular.stored import FORMAT_VERSION, METADATA_KEY

ROWS_PER_GROUP = 1 << 18
"""Readers take a group at a time, on as many threads or machines as they have."""


def save_csv(table: pa.Table, path: Path) -> None:
    import pyarrow.csv

    separator = "\t" if path.name.lower().removesuffix(".gz").endswith(".tsv") else ","
    cells = pa.table(list(map(_cells, table.columns)), list(map(inert, table.column_names)))
    with maybe_compressed(path) as stream:
        pyarrow.csv.write_csv(cells, stream, pyarrow.csv.WriteOptions(delimiter=separator))


def save_parquet(table: pa.Table, path: Path, facts: Mapping[str, Any]) -> None:
    import pyarrow.parquet

    text = json.dumps({"format_version": FORMAT_VERSION, **facts}, default=str)
    with path.open("wb") as stream:
        pyarrow.parquet.write_table(
            table.replace_schema_metadata({METADATA_KEY: text}), stream, ROWS_PER_GROUP
        )


def _cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(column.type):
        values = column.to_pylist()
        texts = [None if each is None else msgspec.json.encode(each) for each in values]
        return pa.array(texts, pa.large_string())
    if is_text(column.type):
        return pc.replace_substring_regex(column, FORMULA, r"'\1")
    return column
