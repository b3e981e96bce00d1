"""Opens Parquet files, and reads their groups of rows."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, dropwhile, zip_longest
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

# `pyarrow.parquet` gives out these same classes, but first loads every cloud's file system.
from pyarrow._parquet import FileMetaData, ParquetReader

from detscore.formats.joining.keys import as_number
from detscore.formats.tabular.buffers import POOL
from detscore.tables.errors import InputError

BUFFER_BYTES = 1 << 16
"""Without a buffer, all of a column is fetched at once, into fresh memory."""
ROWS_PER_BATCH = 1 << 15


class RowGroup(NamedTuple):
    path: str
    footer: FileMetaData
    number: int
    first_row: int
    size: int

    @classmethod
    def all_in(cls, path: str, footer: FileMetaData) -> list["RowGroup"]:
        """But those without rows."""
        sizes = [footer.row_group(number).num_rows for number in range(footer.num_row_groups)]
        spans = enumerate(zip(accumulate(sizes, initial=0), sizes, strict=False))
        return [cls(path, footer, number, first, size) for number, (first, size) in spans if size]

    def batches(
        self, titles: Collection[str], size: int, coded: Sequence[str] = ()
    ) -> Iterator[pa.RecordBatch]:
        """The `coded` columns come as dictionaries."""
        with reading(self.path, self.footer, coded) as file:
            # Parquet numbers the fields within nested columns, not the columns.
            fields = [at for at, path in enumerate(file.column_paths) if path[0] in titles]
            count = 0
            for batch in file.iter_batches(size, [self.number], fields, use_threads=False):
                if (count := count + len(batch)) > self.size:
                    break
                yield batch
            if count != self.size:
                raise ValueError("it has another number of rows than it states")


def read_row_groups(path: str, numbers: list[int]) -> pa.Table:
    with reading(path) as file:
        if not file.num_row_groups:
            return file.schema_arrow.empty_table()
        return file.read_row_groups(numbers, use_threads=False)


def with_partition_keys(table: pa.Table, path: str, given: str) -> pa.Table:
    """Hive-style folders such as `camera=front` stand for columns that their files leave out.

    Only those below the `given` folder or pattern do: one above may be a run's name, as `conf=0.1`.
    """
    from urllib.parse import unquote

    pairs = zip_longest(Path(path).parent.parts, Path(given).parts, fillvalue="")
    for folder, _ in dropwhile(lambda pair: pair[0] == pair[1], pairs):
        if (match := re.fullmatch(r"(\w+)=(.+)", folder)) and match[1] not in table.column_names:
            value = None if match[2] == "__HIVE_DEFAULT_PARTITION__" else unquote(match[2])
            number = value and as_number(value)
            cell = number if str(number) == value else value
            table = table.append_column(match[1], pa.repeat(cell, len(table)))
    return table


@contextmanager
def reading(
    path: str, footer: FileMetaData | None = None, coded: Sequence[str | int] = ()
) -> Iterator[ParquetReader]:
    try:
        # As a local file: PyArrow would take a name such as s3://... for an address.
        with pa.OSFile(path) as stream:
            file = ParquetReader(POOL)
            settings = {"pre_buffer": False, "buffer_size": BUFFER_BYTES}
            file.open(stream, metadata=footer, read_dictionary=coded or None, **settings)
            yield file
    except MemoryError:  # Arrow has one of its own, which says nothing of the file.
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = str(error).strip().rstrip(".")
        raise InputError(f"{path} is not a whole Parquet file: {cause}.") from None
