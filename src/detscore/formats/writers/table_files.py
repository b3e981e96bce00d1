"""Writes an Arrow table as CSV that is safe in a spreadsheet, or as Parquet with a version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from detscore.formats.disk.spreadsheet import FORMULA, inert
from detscore.formats.disk.writing import maybe_compressed
from detscore.formats.tabular.buffers import is_text
from detscore.formats.tabular.stored import FORMAT_VERSION, METADATA_KEY
from detscore.formats.writers.records import JSON
from detscore.workers import Workers

CSV_ROWS_PER_PIECE = 1 << 13
ROWS_PER_GROUP = 1 << 18
"""Readers take a group at a time, on as many threads or machines as they have."""


def save_csv(table: pa.Table, path: Path, workers: Workers) -> None:
    import pyarrow.csv

    separator = "\t" if path.name.lower().removesuffix(".gz").endswith(".tsv") else ","
    titles = list(map(inert, table.column_names))

    def as_text(first: int) -> tuple[int, pa.Buffer]:
        rows, text = table.slice(first, CSV_ROWS_PER_PIECE), pa.BufferOutputStream()
        cells = pa.Table.from_arrays(list(map(_cells, rows.columns)), titles)
        settings = pyarrow.csv.WriteOptions(include_header=not first, delimiter=separator)
        pyarrow.csv.write_csv(cells, text, settings)
        return first + len(rows), text.getvalue()

    def append(piece: tuple[int, pa.Buffer]) -> bool:
        stream.write(piece[1])
        workers.report("Writing", piece[0], len(table))
        return True

    with maybe_compressed(path) as stream:
        workers.feed(as_text, range(0, len(table) or 1, CSV_ROWS_PER_PIECE), append)


def save_parquet(table: pa.Table, path: Path, facts: Mapping[str, Any], workers: Workers) -> None:
    from pyarrow.parquet import ParquetWriter

    text = json.dumps({"format_version": FORMAT_VERSION, **facts}, default=str)
    schema = table.schema.with_metadata({METADATA_KEY: text})
    with path.open("wb") as stream, ParquetWriter(stream, schema) as writer:
        for first in range(0, len(table), ROWS_PER_GROUP):
            writer.write_table(group := table.slice(first, ROWS_PER_GROUP))
            workers.report("Writing", first + len(group), len(table))


def json_cells(values: list[Any], missing: Any) -> pa.Array:
    return pa.array(JSON.encode_lines(values).splitlines(), pa.string(), missing)


def _cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    import pyarrow.compute as pc

    kind = column.type
    if pa.types.is_nested(kind):
        return json_cells(column.to_pylist(), column.is_null().to_numpy())
    if is_text(kind) and pc.any(pc.match_substring_regex(column.unique(), FORMULA)).as_py():
        return pc.replace_substring_regex(column, FORMULA, r"'\1")
    return column
