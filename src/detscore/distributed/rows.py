"""Tables made fit to travel between machines, and put together again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from detscore.tables.arrays import Ints
from detscore.tables.catalogs import Classes, Images
from detscore.tables.columns import whole_column
from detscore.tables.detections import AnyTable, Predictions
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged
from detscore.tables.sources import Source

NO_IMAGES = Images.of_keys([])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShardRows(Predictions):
    """Predictions that keep their piece of a shard, and as `record` their row in it."""

    piece: Ints
    pieces: Mapping[int, Source]

    def describe(self, row: int) -> str:
        return self.pieces[int(self.piece[row])].describe(int(self.records[row]))


def portable(table: AnyTable) -> AnyTable:
    """Chosen rows still point into all the masks, poses and records; this holds only its own."""
    return replace(
        table,
        source=Source(table.source.name, table.source.format),
        masks=None if table.masks is None else Masks.concatenate([table.masks]),
        keypoints=None if table.keypoints is None else table.keypoints.compact(),
    )


def without_catalogs(rows: ShardRows) -> ShardRows:
    return replace(rows, images=NO_IMAGES, classes=Classes.of_ids([]), notes=(), pieces={})


def concatenated(tables: Sequence[ShardRows]) -> ShardRows:
    """With the catalogs and the columns of the first."""
    columns = {
        name: whole_column([getattr(table, name) for table in tables])
        for name, column in tables[0].by_field().items()
        if isinstance(column, np.ndarray | Masks | Ragged)
    }
    return replace(tables[0], **columns)
