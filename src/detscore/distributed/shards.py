"""Cuts Parquet files and Dask frames into pieces that a worker reads in one go."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from dask import delayed, is_dask_collection

from detscore.distributed.rows import ShardRows
from detscore.formats.disk.shards import ShardSource, kind_of
from detscore.formats.locating import locate
from detscore.formats.options import ReadOptions
from detscore.formats.recognising import TABLE
from detscore.formats.tabular.frames import predictions_from_arrow
from detscore.formats.tabular.loading import load_frame
from detscore.formats.tabular.parquet import read_footer, read_row_groups, with_partition_keys
from detscore.formats.tabular.row_sources import RowSource
from detscore.tables.checks import checked_predictions
from detscore.tables.sources import Source

PIECE_BYTES = 32 << 20


class Shards(NamedTuple):
    source: Source
    pieces: list[Any]
    """`ShardRows` that are still to be computed, in the order that decides between equal scores."""
    notes: Sequence[str] = ()


class Piece(Source):
    """The rows of a file from the `first` on, or a partition of a frame."""

    def __init__(self, name: str, number: int, first: int = 0) -> None:
        super().__init__(name, TABLE)
        self.number = number
        self.first = first

    def describe(self, record: int) -> str:
        return super().describe(self.first + record)


def find_shards(given: Any, options: ReadOptions, shapes: Collection[str]) -> Shards | None:
    """None for input that a cluster cannot read in pieces."""
    reader = PieceReader({"columns": options.get("columns")}, shapes)
    if is_dask_collection(given) and hasattr(given, "columns"):
        pieces = [
            delayed(reader.of_frame)(frame, Piece(f"predictions, partition {number}", number))
            for number, frame in enumerate(given.to_delayed())
        ]
        return Shards(RowSource(Source("predictions", "Dask table")), pieces)
    if not isinstance(given, str | os.PathLike):
        return None
    found = locate(Path(given), "", options, predicted=True)
    if found.format != TABLE or kind_of(found.paths[0]) != "parquet":
        return None
    name, pieces = str(found.path), []
    for path in found.paths:
        for groups, first in _row_groups(path):
            # Workers need not have our working directory.
            place = str(Path(path).absolute()), groups, name
            pieces.append(delayed(reader.of_file)(*place, Piece(path, len(pieces), first)))
    files = [Source(path, "Parquet") for path in found.paths]
    whole = files[0] if len(files) == 1 else ShardSource(name, files, [0] * len(files))
    return Shards(RowSource(whole), pieces, found.notes)


def _row_groups(path: str) -> Iterator[tuple[list[int], int]]:
    """Runs of row groups that make a piece, each with its first row."""
    footer = read_footer(path)
    groups = [footer.row_group(at) for at in range(footer.num_row_groups)]
    firsts = [0, *accumulate(group.num_rows for group in groups)]
    # Equal values take no room in the file, but every row does in memory.
    starts = [0, *accumulate(max(group.total_byte_size, 32 * group.num_rows) for group in groups)]
    for _, run in groupby(range(len(groups) or 1), lambda at: starts[at] // PIECE_BYTES):
        numbers = list(run)
        yield numbers, firsts[numbers[0]]


class PieceReader(NamedTuple):
    options: ReadOptions
    shapes: Collection[str]

    def of_file(self, path: str, groups: list[int], given: str, piece: Piece) -> ShardRows:
        table = read_row_groups(path, groups)
        return self._rows(with_partition_keys(table, piece.name, given), piece)

    def of_frame(self, frame: Any, piece: Piece) -> ShardRows:
        return self._rows(load_frame(frame, piece.name)[0], piece)

    def _rows(self, table: pa.Table, piece: Piece) -> ShardRows:
        read = predictions_from_arrow(table, RowSource(piece), self.options, self.shapes)
        checked_predictions(read)  # Its notes are made once, from the stand-ins.
        assert isinstance(read.source, RowSource)
        rows = read.records if read.source.rows is None else read.source.rows[read.records]
        return ShardRows(
            **vars(replace(read, source=piece, record=rows.astype(np.int32))),
            piece=np.full(len(read), piece.number, np.int32),
            pieces={piece.number: piece},
        )
