"""Loads a data frame, or the files of a table, as one Arrow table."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

import pyarrow as pa

from detscore.formats.disk.files import read_bytes, read_head, read_json
from detscore.formats.disk.shards import ShardSource, kind_of
from detscore.formats.options import ReadOptions
from detscore.formats.tabular.roles import column_pairs, find_roles
from detscore.formats.tabular.row_sources import NumberedLines, Ready, RowSource
from detscore.tables.errors import InputError
from detscore.tables.sources import Source
from detscore.workers import Workers

JSON_BLOCK_BYTES = 1 << 24


class Loaded(NamedTuple):
    table: pa.Table
    source: RowSource
    ready: Ready


def load_files(name: str, paths: Sequence[str], options: ReadOptions, workers: Workers) -> Loaded:
    head = read_head(paths[0]).lstrip()
    kind = "parquet" if head.startswith("PAR1") else kind_of(paths[0])
    pairs = column_pairs(options.get("columns"))
    ready: Ready = {}
    if kind == "parquet":
        from detscore.formats.tabular.parquet import read_parquet, with_partition_keys

        tables, ready = read_parquet(paths, pairs, workers)
        tables = list(map(partial(with_partition_keys, given=name), tables, paths))
        sources = [Source(path, "Parquet") for path in paths]
    elif kind == "json" or head.startswith(("{", "[")):
        tables = workers.map("Reading JSON Lines", _read_json_lines, list(paths))
        sources = [Source(path, "JSON Lines") for path in paths]
    else:
        from detscore.formats.tabular.csv_tables import read_csv

        read = workers.map("Reading CSV", lambda path: read_csv(path, pairs), list(paths))
        tables = [table for table, _ in read]
        sources = [NumberedLines(path, first) for path, (_, first) in zip(paths, read, strict=True)]
    is_text = isinstance(sources[0], NumberedLines)
    if len(paths) == 1:
        if not tables[0].num_columns:
            raise InputError(f"{name} is empty. A table with no rows still needs its header.")
        return Loaded(tables[0], RowSource(sources[0], is_text=is_text), ready)
    try:
        # pandas gives the columns of an empty frame whatever type it likes.
        filled = [table for table in tables if len(table)] or tables[:1]
        if any(table.schema != filled[0].schema for table in filled):
            filled = list(_made_alike(filled, pairs))
        table = pa.concat_tables(filled, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"The files of {name} have columns that do not fit: {error}.") from None
    listing = ShardSource(name, sources, list(map(len, tables)))
    return Loaded(table, RowSource(listing, is_text=is_text), ready)


def _made_alike(tables: Sequence[pa.Table], pairs: Sequence[tuple[str, str]]) -> Iterator[pa.Table]:
    """Arrow joins columns only by their exact names, and no categorical one to a plain one."""
    first_titles: dict[tuple[str | None, str], str] = {}
    for table in tables:
        roles = {title: role for role, title in find_roles(table.column_names, pairs).items()}
        titles = [
            first_titles.setdefault((roles.get(title), "" if title in roles else title), title)
            for title in table.column_names
        ]
        columns = [
            column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
            for column in table.columns
        ]
        yield pa.table(columns, titles, metadata=table.schema.metadata)


def load_frame(frame: Any, name: str) -> Loaded:
    library = type(frame).__module__.partition(".")[0]
    try:
        if library.startswith("dask"):
            library, table = "Dask", _from_pandas(frame.compute())
        elif hasattr(frame, "reset_index"):
            library, table = "pandas", _from_pandas(frame)
        elif library == "polars":
            table = frame.lazy().collect().to_arrow()
        else:
            table = frame.to_table() if hasattr(frame, "to_table") else pa.table(frame)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be read as a table: {error}.") from None
    return Loaded(table, RowSource(Source(name, f"{library} table")), {})


def _from_pandas(frame: Any) -> pa.Table:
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


def _read_json_lines(path: str) -> pa.Table:
    import pyarrow.json

    data = read_bytes(path)
    if not data.strip():
        return pa.table({})
    if read_head(path).lstrip().startswith("["):  # pandas' orient="records"
        data = "\n".join(map(json.dumps, read_json(path))).encode()
    try:
        data = data.decode(json.detect_encoding(data)).encode() if b"\0" in data[:4] else data
        settings = pyarrow.json.ReadOptions(use_threads=False, block_size=JSON_BLOCK_BYTES)
        return pyarrow.json.read_json(pa.py_buffer(data), settings)
    except (pa.ArrowException, UnicodeError) as error:
        raise InputError(f"{path} is not a table in JSON Lines: {error}.") from None
