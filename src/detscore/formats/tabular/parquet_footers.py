"""Reads a Parquet file's footer, and holds the file to the limit on decompressed size."""

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyarrow._parquet import ColumnChunkMetaData, FileMetaData

from detscore.formats.disk.compressed import FREE_BYTES, check_expansion, most_unpacked
from detscore.formats.disk.files import opened
from detscore.formats.tabular.buffers import filled_in, is_list, numbers_in, texts_in
from detscore.formats.tabular.parquet import ROWS_PER_BATCH, reading
from detscore.tables.arrays import Longs

FEWEST_ROWS_PER_BATCH = 64
NEGLIGIBLE_BYTES = 1 << 20


def read_footer(path: str) -> FileMetaData:
    # Opening it ourselves gives the usual message for a file that cannot be read.
    with opened(path), reading(path) as file:
        footer = file.metadata
    chunks, size = _Chunk.all_in(path, footer), Path(path).stat().st_size
    check_expansion(sum(chunk.stated_bytes() for chunk in chunks), size, path)
    # A text that many rows repeat is stored once. It takes a pass over the rows to count such
    # texts in full, so that is done only if they could pass the limit.
    texts = [chunk for chunk in chunks if chunk.can_repeat_texts]
    if sum(chunk.most_text_bytes() for chunk in texts) > most_unpacked(size):
        for total in accumulate(count for chunk in texts for count in chunk.text_bytes()):
            check_expansion(total, size, path)
    return footer


def delta_columns(path: str, footer: FileMetaData) -> set[str]:
    """Those whose texts Arrow cannot give as dictionaries."""
    return {chunk.facts.path_in_schema for chunk in _Chunk.all_in(path, footer) if chunk.is_delta}


class _Chunk(NamedTuple):
    """One field of a group of rows."""

    path: str
    footer: FileMetaData
    group: int
    field: int
    facts: ColumnChunkMetaData

    @classmethod
    def all_in(cls, path: str, footer: FileMetaData) -> list["_Chunk"]:
        groups = map(footer.row_group, range(footer.num_row_groups))
        return [
            cls(path, footer, number, field, group.column(field))
            for number, group in enumerate(groups)
            for field in range(group.num_columns)
        ]

    @property
    def is_delta(self) -> bool:
        return not {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}.isdisjoint(self.facts.encodings)

    @property
    def can_repeat_texts(self) -> bool:
        repeating = {"PLAIN_DICTIONARY", "RLE_DICTIONARY", "DELTA_BYTE_ARRAY"}
        return self.facts.physical_type == "BYTE_ARRAY" and bool(
            repeating & {*self.facts.encodings}
        )

    def stated_bytes(self) -> int:
        """A run of equal values takes no room, however long it is."""
        width = max(8, self.footer.schema.column(self.field).length)
        return int(max(self.facts.total_uncompressed_size, width * self.facts.num_values))

    def most_text_bytes(self) -> int:
        longest = self.facts.total_uncompressed_size
        if not self.is_delta and longest * self.facts.num_values > NEGLIGIBLE_BYTES:
            first = next(self._batches(1), pa.nulls(0))
            if pa.types.is_dictionary(first.type) and len(first.dictionary):
                longest = _entry_lengths(first).max()
        return int(longest) * int(self.facts.num_values)

    def text_bytes(self) -> Iterator[int]:
        """Of each batch of rows."""
        fitting = FREE_BYTES // 8 // max(self.facts.total_uncompressed_size, 1)
        rows = max(fitting, FEWEST_ROWS_PER_BATCH) if self.is_delta else ROWS_PER_BATCH
        for cells in self._batches(rows):
            if pa.types.is_dictionary(cells.type):
                yield int(_entry_lengths(cells)[numbers_in(cells.indices)[filled_in(cells)]].sum())
            else:
                yield cells.nbytes

    def _batches(self, rows: int) -> Iterator[pa.Array]:
        """Without the lists and structs around the field."""
        with reading(self.path, self.footer, [] if self.is_delta else [self.field]) as file:
            for batch in file.iter_batches(rows, [self.group], [self.field], use_threads=False):
                cells = batch.column(0)
                while is_list(cells.type) or pa.types.is_struct(cells.type):
                    cells = cells.values if is_list(cells.type) else cells.field(0)
                yield cells


def _entry_lengths(cells: pa.DictionaryArray) -> Longs:
    return texts_in(cells.dictionary).lengths
