"""Reads Parquet files as Arrow tables."""

import re
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import FileMetaData, ParquetFile

from detscore.formats.compressed import check_expansion
from detscore.formats.files import opened
from detscore.formats.keys import as_number
from detscore.tables.errors import InputError
from detscore.workers import Workers


def read_parquet(paths: Sequence[str], workers: Workers) -> list[pa.Table]:
    """On our threads, a row group at a time: Arrow's own pool would outlive the call."""
    footers = {path: read_footer(path) for path in paths}
    pieces = [(path, at) for path in paths for at in range(footers[path].num_row_groups or 1)]

    def read(piece: tuple[str, int]) -> pa.Table:
        path, at = piece
        return read_row_groups(path, [at], footers[path])

    groups: dict[str, list[pa.Table]] = {path: [] for path in paths}
    for (path, _), group in zip(pieces, workers.map("Reading Parquet", read, pieces), strict=True):
        groups[path].append(group)
    return [pa.concat_tables(groups[path]) for path in paths]


def read_row_groups(path: str, numbers: list[int], footer: FileMetaData | None = None) -> pa.Table:
    try:
        with ParquetFile(path, metadata=footer, pre_buffer=False) as file:
            if not file.num_row_groups:
                return file.schema_arrow.empty_table()
            return file.read_row_groups(numbers, use_threads=False)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise _damaged(path, error) from None


def with_partition_keys(table: pa.Table, path: str) -> pa.Table:
    """Hive-style folders such as `camera=front` stand for columns that their files leave out."""
    from urllib.parse import unquote

    for folder in Path(path).parent.parts:
        if (match := re.fullmatch(r"(\w+)=(.+)", folder)) and match[1] not in table.column_names:
            value = None if match[2] == "__HIVE_DEFAULT_PARTITION__" else unquote(match[2])
            number = value and as_number(value)
            cell = number if str(number) == value else value
            table = table.append_column(match[1], pa.repeat(cell, len(table)))
    return table


def read_footer(path: str) -> FileMetaData:
    with opened(path) as stream:
        try:
            footer = ParquetFile(stream).metadata
        except (pa.ArrowException, OSError, ValueError) as error:
            raise _damaged(path, error) from None
    stated = sum(footer.row_group(at).total_byte_size for at in range(footer.num_row_groups))
    # A run of equal values takes no room, however long it is.
    check_expansion(max(stated, 8 * footer.num_rows), Path(path).stat().st_size, path)
    return footer


def _damaged(path: str, error: Exception) -> InputError:
    return InputError(f"{path} is not a whole Parquet file: {str(error).strip().rstrip('.')}.")
