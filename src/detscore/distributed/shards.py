"""Cuts Parquet files and Dask frames into pieces that a worker reads in one go."""

import os
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from dask import delayed, is_dask_collection
from pyarrow.parquet import FileMetaData

from detscore.distributed.cells import Cells
from detscore.formats.disk.shards import ShardSource, kind_of
from detscore.formats.locating import locate
from detscore.formats.options import ReadOptions
from detscore.formats.recognising import TABLE
from detscore.formats.tabular.buffers import is_list
from detscore.formats.tabular.loading import joined_shards, load_frame
from detscore.formats.tabular.parquet import read_row_groups, with_partition_keys
from detscore.formats.tabular.parquet_footers import read_footer
from detscore.formats.tabular.roles import column_pairs
from detscore.formats.tabular.row_sources import RowSource
from detscore.tables.sources import Source

PIECE_BYTES = 32 << 20
FRAME = "predictions"


class Shards(NamedTuple):
    source: Source
    pieces: list[Any]
    """`Cells` that are still to be computed, in the order that decides between equal scores."""
    notes: Sequence[str] = ()


class Piece(Source):
    """The rows of a file from the `first` on, or a partition of a frame."""

    def __init__(self, name: str, number: int, first: int = 0) -> None:
        super().__init__(name, TABLE)
        self.number = number
        self.first = first

    def describe(self, record: int) -> str:
        return super().describe(self.first + record)

    def cells(self, shards: str, table: pa.Table) -> Cells:
        if "_view" in str(table.schema.types):
            table = table.cast(pa.schema(map(_without_views, table.schema), table.schema.metadata))
        rows = np.arange(len(table), dtype=np.int32)
        return Cells(shards, table, np.full_like(rows, self.number), rows, {self.number: self})


def _without_views(field: pa.Field) -> pa.Field:
    """Arrow cannot take rows from its views of text, which Polars uses."""
    kind = field.type
    if pa.types.is_struct(kind):
        kind = pa.struct(map(_without_views, kind))
    elif is_list(kind):
        kind = pa.large_list(_without_views(kind.value_field))
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    return field.with_type(plain.get(kind, kind))


def find_shards(given: Any, options: ReadOptions) -> Shards | None:
    """None for input that a cluster cannot read in pieces."""
    if is_dask_collection(given) and hasattr(given, "columns"):
        pieces = [delayed(_of_frame)(frame, at) for at, frame in enumerate(given.to_delayed())]
        return Shards(RowSource(Source(FRAME, "Dask table")), pieces)
    if not isinstance(given, str | os.PathLike):
        return None
    found = locate(Path(given), "", options, predicted=True)
    if found.format != TABLE or kind_of(found.paths[0]) != "parquet":
        return None
    name, pairs = str(found.path), column_pairs(options.get("columns"))
    footers = {path: read_footer(path) for path in found.paths}
    filled = [path for path in footers if footers[path].num_rows] or found.paths[:1]
    headers = [
        with_partition_keys(footers[path].schema.to_arrow_schema().empty_table(), path, name)
        for path in filled
    ]
    files = ParquetFiles(name, joined_shards(name, headers, pairs), pairs)
    places = [(path, *run) for path in filled for run in _row_groups(footers[path])]
    pieces = [
        # Workers need not have our working directory.
        delayed(files.read)(str(Path(path).absolute()), groups, Piece(path, at, first))
        for at, (path, groups, first) in enumerate(places)
    ]
    sources = [Source(path, "Parquet") for path in found.paths]
    whole = sources[0] if len(sources) == 1 else ShardSource(name, sources, [0] * len(sources))
    return Shards(RowSource(whole), pieces, found.notes)


def _of_frame(frame: Any, number: int) -> Cells:
    piece = Piece(f"{FRAME}, partition {number}", number)
    return piece.cells(FRAME, load_frame(frame, piece.name)[0])


def _row_groups(footer: FileMetaData) -> Iterator[tuple[list[int], int]]:
    """Runs of row groups that make a piece, each with its first row."""
    groups = [footer.row_group(at) for at in range(footer.num_row_groups)]
    firsts = [0, *accumulate(group.num_rows for group in groups)]
    # Equal values take no room in the file, but every row does in memory.
    starts = [0, *accumulate(max(group.total_byte_size, 32 * group.num_rows) for group in groups)]
    for _, run in groupby(range(len(groups) or 1), lambda at: starts[at] // PIECE_BYTES):
        numbers = list(run)
        yield numbers, firsts[numbers[0]]


class ParquetFiles(NamedTuple):
    name: str
    header: pa.Table
    """No rows, but the columns and types of all the files together, which each piece is given."""
    pairs: Sequence[tuple[str, str]]

    def read(self, path: str, groups: list[int], piece: Piece) -> Cells:
        table = with_partition_keys(read_row_groups(path, groups), piece.name, self.name)
        return piece.cells(self.name, joined_shards(self.name, [self.header, table], self.pairs))
