"""Reads Parquet files as Arrow tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, dropwhile, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import FileMetaData, ParquetFile

from detscore.formats.disk.compressed import check_expansion
from detscore.formats.disk.files import opened
from detscore.formats.joining.keys import as_number
from detscore.formats.tabular.buffers import floats_in, is_number
from detscore.formats.tabular.roles import Pairs, box_layout, find_roles
from detscore.formats.tabular.row_sources import Ready
from detscore.tables.arrays import Floats
from detscore.tables.errors import InputError
from detscore.workers import Workers

ROWS_PER_BATCH = 1 << 15


def read_parquet(
    paths: Sequence[str], pairs: Pairs, workers: Workers
) -> tuple[list[pa.Table], Ready]:
    """A table for each file, and the boxes and scores of them all, whose columns are left empty.

    Those go straight to where they will stay, so that they are never in memory twice. The work is
    done on our threads, since Arrow's own pool would outlive the call.
    """
    footers = {path: read_footer(path) for path in paths}
    schemas = {path: footer.schema.to_arrow_schema() for path, footer in footers.items()}
    groups = [(path, at) for path in paths for at in range(footers[path].num_row_groups)]
    counts = [footers[path].row_group(at).num_rows for path, at in groups]
    starts = [0, *accumulate(counts)]
    ready = {
        each: np.empty((starts[-1], len(each))) for each in _numeric([*schemas.values()], pairs)
    }
    taken = [title for titles in ready for title in titles]

    def read(piece: tuple[tuple[str, ...], int]) -> pa.Table | None:
        titles, group = piece
        path, at = groups[group]
        with _reading(path, footers[path]) as file:
            if titles:
                batches = file.iter_batches(ROWS_PER_BATCH, [at], titles, use_threads=False)
                _fill(ready[titles][starts[group] : starts[group + 1]], batches, titles)
                return None
            rest = [title for title in schemas[path].names if title not in taken]
            return file.read_row_group(at, rest if taken else None, use_threads=False)

    pieces = [(titles, group) for titles in (*ready, ()) for group in range(len(groups))]
    parts: dict[str, list[pa.Table]] = {path: [] for path in paths}
    for (_, group), part in zip(pieces, workers.map("Reading Parquet", read, pieces), strict=True):
        if part is not None:
            for title in taken:
                part = part.append_column(title, pa.nulls(counts[group]))
            parts[groups[group][0]].append(part)
    return [pa.concat_tables(parts[path] or [schemas[path].empty_table()]) for path in paths], ready


def _numeric(schemas: list[pa.Schema], pairs: Pairs) -> list[tuple[str, ...]]:
    """The box's four columns and the score's, where every file has them as plain numbers."""
    roles = find_roles(schemas[0].names, pairs)
    wanted = [each for each in (box_layout(roles), ("score",)) if each and roles.keys() >= {*each}]
    return [
        titles
        for titles in (tuple(roles[role] for role in each) for each in wanted)
        if all(
            schema.names.count(title) == 1 and is_number(schema.field(title).type)
            for schema in schemas
            for title in titles
        )
    ]


def _fill(numbers: Floats, batches: Iterable[pa.RecordBatch], titles: Sequence[str]) -> None:
    start = 0
    for batch in batches:
        for side, title in enumerate(titles):
            numbers[start : start + len(batch), side] = floats_in(batch[title])
        start += len(batch)
    if start != len(numbers):
        raise ValueError("it has fewer rows than it states")


def read_row_groups(path: str, numbers: list[int]) -> pa.Table:
    with _reading(path) as file:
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


def read_footer(path: str) -> FileMetaData:
    # Opening it ourselves gives the usual message for a file that cannot be read.
    with opened(path), _reading(path) as file:
        footer = file.metadata
    groups = [footer.row_group(at) for at in range(footer.num_row_groups)]
    stated = sum(max(group.total_byte_size, 8 * group.num_rows) for group in groups)
    # A run of equal values takes no room, however long it is.
    check_expansion(stated, Path(path).stat().st_size, path)
    return footer


@contextmanager
def _reading(path: str, footer: FileMetaData | None = None) -> Iterator[ParquetFile]:
    try:
        # As a local file: PyArrow would take a name such as s3://... for an address.
        with pa.OSFile(path) as stream:
            yield ParquetFile(stream, metadata=footer, pre_buffer=False)
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = str(error).strip().rstrip(".")
        raise InputError(f"{path} is not a whole Parquet file: {cause}.") from None
