"""A table's further columns, which become Python values only when they are asked for."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from detscore.formats.coco.extras import Extras
from detscore.formats.tabular.roles import ATTRIBUTE_PREFIX, Roles
from detscore.tables.arrays import Bools, Ints


def further_columns(table: pa.Table, roles: Roles) -> pa.Table:
    titles = table.column_names
    kept = [
        each for each in titles if each and each not in roles.values() and titles.count(each) < 2
    ]
    return table.select(kept).rename_columns([each.removeprefix(ATTRIBUTE_PREFIX) for each in kept])


class RowAttributes(Mapping[str, Sequence[Any]]):
    def __init__(self, table: pa.Table) -> None:
        self.table = table

    def __getitem__(self, name: str) -> Sequence[Any]:
        values: list[Any] = self.table[name].to_pylist()
        return values

    def __contains__(self, name: object) -> bool:
        return name in self.table.column_names

    def __iter__(self) -> Iterator[str]:
        yield from self.table.column_names

    def __len__(self) -> int:
        return len(self.table.column_names)


class ImageAttributes(Extras):
    """The columns that have one value in each image, so that false positives have one too."""

    def __init__(self, table: pa.Table, image: Ints, has_shape: Bools, order: Ints) -> None:
        self.table = table
        self.image = image
        self.has_shape = has_shape
        self.order = order

    def chosen(self, rows: Ints) -> Extras:
        return ImageAttributes(self.table, self.image, self.has_shape, self.order[rows])

    def __contains__(self, name: object) -> bool:
        return name in self.table.column_names and super().__contains__(name)

    def records(self) -> Sequence[Mapping[str, Any]]:
        columns = {
            name: self.table[name].take(rows).to_pylist() for name, rows in self._rows.items()
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    @cached_property
    def _rows(self) -> dict[str, Any]:
        """For each such column, a row of each image."""
        rows = np.flatnonzero(self.image >= 0)
        firsts = rows[np.unique(self.image[rows], return_index=True)[1]]
        listings = rows[~self.has_shape[rows]]
        found = {}
        for name, column in zip(self.table.column_names, self.table.columns, strict=True):
            if pa.types.is_nested(column.type) or column.null_count == len(column):
                continue
            encoded = column.dictionary_encode().combine_chunks()
            codes = encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
            is_steady = (codes[rows] == codes[firsts][self.image[rows]]).all()
            # What only objects have is empty in the rows that list an image without any.
            if is_steady and (not len(listings) or (codes[listings] >= 0).any()):
                found[name] = firsts[self.order]
        return found
