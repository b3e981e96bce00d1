"""Rows of the shards as they came, and the one way in which they are read as predictions."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from detscore.distributed.rows import ShardRows
from detscore.formats.recognising import TABLE
from detscore.formats.tabular.frames import predictions_from_arrow
from detscore.formats.tabular.loading import joined_shards
from detscore.formats.tabular.roles import column_pairs
from detscore.formats.tabular.row_sources import RowSource
from detscore.formats.tabular.stored import FORMAT_VERSION, METADATA_KEY, stored_facts
from detscore.tables.arrays import Ints, Longs
from detscore.tables.checks import checked_predictions
from detscore.tables.sources import Source


class Cells(Source):
    """Each row of `table` is the `row` of one of the `pieces`. `name` is that of all the shards."""

    def __init__(
        self, name: str, table: pa.Table, piece: Ints, row: Ints, pieces: Mapping[int, Source]
    ) -> None:
        super().__init__(name, TABLE)
        self.table, self.piece, self.row, self.pieces = table, piece, row, pieces

    def describe(self, record: int) -> str:
        return self.pieces[int(self.piece[record])].describe(int(self.row[record]))

    def chosen(self, rows: Ints | Longs) -> "Cells":
        table = self.table.take(rows)
        return Cells(self.name, table, self.piece[rows], self.row[rows], self.pieces)


class CellReader(NamedTuple):
    columns: Mapping[str, str] | Sequence[str] | None
    """The option of that name."""
    shapes: Collection[str]
    normalised: bool | None = False
    """It is settled on all the shards, which a few rows cannot show. None leaves it to these."""

    def joined(self, parts: Sequence[Cells]) -> Cells:
        name, pairs = parts[0].name, column_pairs(self.columns)
        return Cells(
            name,
            joined_shards(name, [part.table for part in parts], pairs),
            np.concatenate([part.piece for part in parts]),
            np.concatenate([part.row for part in parts]),
            {number: source for part in parts for number, source in part.pieces.items()},
        )

    def read(self, cells: Cells) -> tuple[ShardRows, Ints | Longs]:
        """The predictions, and the place of each among the cells."""
        facts = {"format_version": FORMAT_VERSION, "normalised": self.normalised}
        facts |= stored_facts(cells.table, cells.name)
        table = cells.table.replace_schema_metadata({METADATA_KEY: json.dumps(facts)})
        read = predictions_from_arrow(
            table, RowSource(cells), {"columns": self.columns}, self.shapes
        )
        checked_predictions(read)  # Its notes are made once, from the stand-ins.
        assert isinstance(read.source, RowSource)
        places = read.records if read.source.rows is None else read.source.rows[read.records]
        read = replace(read, source=Source(cells.name, TABLE), record=cells.row[places])
        return ShardRows(**read.by_field(), piece=cells.piece[places], pieces=cells.pieces), places
