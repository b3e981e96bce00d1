"""Loads a data frame, or the files of a table, as one Arrow table."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from detscore.formats.disk.files import read_head
from detscore.formats.disk.shards import ShardSource, kind_of
from detscore.formats.options import ReadOptions
from detscore.formats.tabular.pandas_frames import from_pandas
from detscore.formats.tabular.ready import NOTHING_READY, Ready
from detscore.formats.tabular.roles import Pairs, column_pairs, find_roles
from detscore.formats.tabular.row_sources import NumberedLines, RowSource
from detscore.formats.tabular.stored import stored_facts
from detscore.tables.errors import InputError
from detscore.tables.sources import Source
from detscore.workers import ONE_THREAD, Workers


class Loaded(NamedTuple):
    table: pa.Table
    source: RowSource
    ready: Ready = NOTHING_READY


def load_files(name: str, paths: Sequence[str], options: ReadOptions, workers: Workers) -> Loaded:
    head = read_head(paths[0]).lstrip()
    kind = "parquet" if head.startswith("PAR1") else kind_of(paths[0])
    pairs = column_pairs(options.get("columns"))
    ready = NOTHING_READY
    each = workers if len(paths) == 1 else ONE_THREAD  # Threads share files, or else blocks.
    if kind == "parquet":
        from detscore.formats.tabular.parquet import with_partition_keys
        from detscore.formats.tabular.parquet_columns import read_parquet

        tables, ready = read_parquet(paths, pairs, workers)
        tables = list(map(partial(with_partition_keys, given=name), tables, paths))
        sources = [Source(path, "Parquet") for path in paths]
    elif kind == "json" or head.startswith(("{", "[")):
        from detscore.formats.tabular.json_tables import read_json_table

        tables = workers.map("Reading JSON", partial(read_json_table, workers=each), [*paths])
        sources = [Source(path, "JSON Lines") for path in paths]
    else:
        from detscore.formats.tabular.csv_tables import read_csv

        read = workers.map("Reading CSV", partial(read_csv, pairs=pairs, workers=each), [*paths])
        tables = [table for table, _ in read]
        sources = [NumberedLines(path, first) for path, (_, first) in zip(paths, read, strict=True)]
    is_text = isinstance(sources[0], NumberedLines)
    if len(paths) == 1:
        if not tables[0].num_columns:
            raise InputError(f"{name} is empty. A table with no rows still needs its header.")
        return Loaded(tables[0], RowSource(sources[0], is_text=is_text), ready)
    listing = RowSource(ShardSource(name, sources, list(map(len, tables))), is_text=is_text)
    # pandas gives the columns of an empty frame whatever type it likes.
    filled = [table for table in tables if len(table)] or tables[:1]
    return Loaded(joined_shards(name, filled, pairs, is_text=is_text), listing, ready)


def joined_shards(
    name: str, tables: Sequence[pa.Table], pairs: Pairs, *, is_text: bool = False
) -> pa.Table:
    """With every column that any of them has."""
    if {True, False} <= {stored_facts(table, name).get("normalised") for table in tables}:
        raise InputError(
            f"Some files of {name} are in pixels and others are normalised. Convert those again "
            "with --images or --image-sizes."
        )
    try:
        if any(table.schema != tables[0].schema for table in tables):
            tables = list(_made_alike(tables, pairs, is_text=is_text))
        return pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"The files of {name} have columns that do not fit: {error}.") from None


def _made_alike(tables: Sequence[pa.Table], pairs: Pairs, *, is_text: bool) -> Iterator[pa.Table]:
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
        if is_text:  # Only a tidy file's numbers were parsed.
            columns = [column.cast(pa.string()) for column in columns]
        yield pa.table(columns, titles, metadata=table.schema.metadata)


def load_frame(frame: Any, name: str) -> Loaded:
    library = type(frame).__module__.partition(".")[0]
    try:
        if library.startswith("dask"):
            library, table = "Dask", from_pandas(frame.compute())
        elif hasattr(frame, "reset_index"):
            library, table = "pandas", from_pandas(frame)
        elif library == "polars":
            table = frame.lazy().collect().to_arrow()
        else:
            table = frame.to_table() if hasattr(frame, "to_table") else pa.table(frame)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be read as a table: {error}.") from None
    return Loaded(table, RowSource(Source(name, f"{library} table")))
