"""Reads Parquet files as Arrow tables."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, chain, dropwhile, zip_longest
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

# `pyarrow.parquet` gives out these same classes, but first loads every cloud's file system.
from pyarrow._parquet import FileMetaData, ParquetReader

from detscore.formats.disk.compressed import check_expansion
from detscore.formats.disk.files import opened
from detscore.formats.joining.keys import as_number
from detscore.formats.tabular.buffers import POOL, floats_in, is_number
from detscore.formats.tabular.label_columns import integer_labels
from detscore.formats.tabular.ready import Ready
from detscore.formats.tabular.roles import (
    CLASS_ROLES,
    IMAGE_ROLES,
    Pairs,
    Roles,
    box_layout,
    find_roles,
)
from detscore.tables.arrays import blank
from detscore.tables.errors import InputError
from detscore.workers import Workers

ROWS_PER_BATCH = 1 << 15
BUFFER_BYTES = 1 << 16
"""Without a buffer, all of a column is fetched at once, into fresh memory."""


class _Group(NamedTuple):
    path: str
    footer: FileMetaData
    number: int
    size: int

    def batches(self, titles: Collection[str]) -> Iterator[pa.RecordBatch]:
        with _reading(self.path, self.footer) as file:
            # Parquet numbers the fields within nested columns, not the columns.
            fields = [at for at, path in enumerate(file.column_paths) if path[0] in titles]
            count = 0
            for batch in file.iter_batches(ROWS_PER_BATCH, [self.number], fields, False):
                if (count := count + len(batch)) > self.size:
                    break
                yield batch
            if count != self.size:
                raise ValueError("it has another number of rows than it states")


def read_parquet(
    paths: Sequence[str], pairs: Pairs, workers: Workers
) -> tuple[list[pa.Table], Ready]:
    """A table for each file, less the columns that are `Ready`.

    Those go straight to where they will stay, so that they are never in memory twice. The work is
    done on our threads, since Arrow's own pool would outlive the call.
    """
    footers = {path: read_footer(path) for path in paths}
    schemas = {path: footer.schema.to_arrow_schema() for path, footer in footers.items()}
    groups = [
        _Group(path, footer, number, footer.row_group(number).num_rows)
        for path, footer in footers.items()
        for number in range(footer.num_row_groups)
    ]
    starts = [0, *accumulate(group.size for group in groups)]
    roles = find_roles(schemas[paths[0]].names, pairs)
    numeric = _titles(roles, [box_layout(roles), ("score",), ("area",)], schemas, is_number)
    naming = [(role,) for role in (*IMAGE_ROLES, *CLASS_ROLES)]
    numbered = [*chain(*_titles(roles, naming, schemas, pa.types.is_signed_integer))]
    ready = Ready({titles: blank((starts[-1], len(titles))) for titles in numeric}, {})
    taken = [*chain(*numeric), *numbered]
    rests: list[list[pa.RecordBatch]] = [[] for _ in groups]

    def number(title: str) -> None:
        batches = chain.from_iterable(group.batches([title]) for group in groups)
        ready.labels[title] = integer_labels((batch[title] for batch in batches), starts[-1])

    def fill(titles: tuple[str, ...], at: int) -> None:
        numbers, start = ready.numbers[titles], starts[at]
        for batch in groups[at].batches(titles):
            for side, title in enumerate(titles):
                numbers[start : start + len(batch), side] = floats_in(batch[title])
            start += len(batch)

    def read_rest(at: int) -> None:
        if rest := {*schemas[groups[at].path].names} - {*taken}:
            rests[at] += groups[at].batches(rest)

    jobs = [partial(number, title) for title in numbered]
    jobs += [partial(fill, titles, at) for titles in numeric for at in range(len(groups))]
    jobs += [partial(read_rest, at) for at in range(len(groups))]
    workers.map("Reading Parquet", lambda job: job(), jobs)
    batches: dict[str, list[pa.RecordBatch]] = {path: [] for path in paths}
    for group, rest in zip(groups, rests, strict=True):
        batches[group.path] += rest
    return [_table(footers[path], batches[path], taken) for path in paths], ready


def _table(footer: FileMetaData, batches: list[pa.RecordBatch], taken: list[str]) -> pa.Table:
    """The columns of the `batches`, and an empty one for each that was `taken`."""
    count = sum(footer.row_group(at).num_rows for at in range(footer.num_row_groups))
    if not count:
        return footer.schema.to_arrow_schema().empty_table()
    rest = pa.Table.from_batches(batches) if batches else pa.Table.from_arrays([], [])
    columns = [*rest.columns, *[pa.nulls(count)] * len(taken)]
    return pa.Table.from_arrays(columns, [*rest.column_names, *taken], metadata=footer.metadata)


def _titles(
    roles: Roles,
    wanted: Iterable[tuple[str, ...]],
    schemas: Mapping[str, pa.Schema],
    fits: Callable[[pa.DataType], bool],
) -> list[tuple[str, ...]]:
    """The columns of each set of `wanted` roles that every file has, in a type that `fits`."""
    held = [tuple(map(roles.__getitem__, each)) for each in wanted if each and {*each} <= {*roles}]
    return [
        titles
        for titles in held
        if all(
            schema.names.count(title) == 1 and fits(schema.field(title).type)
            for schema in schemas.values()
            for title in titles
        )
    ]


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
    chunks = (group.column(at) for group in groups for at in range(group.num_columns))
    # A run of equal values takes no room, however long it is.
    stated = sum(max(chunk.total_uncompressed_size, 8 * chunk.num_values) for chunk in chunks)
    check_expansion(stated, Path(path).stat().st_size, path)
    return footer


@contextmanager
def _reading(path: str, footer: FileMetaData | None = None) -> Iterator[ParquetReader]:
    try:
        # As a local file: PyArrow would take a name such as s3://... for an address.
        with pa.OSFile(path) as stream:
            file = ParquetReader(POOL)
            file.open(stream, metadata=footer, pre_buffer=False, buffer_size=BUFFER_BYTES)
            yield file
    except MemoryError:  # Arrow has one of its own, which says nothing of the file.
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = str(error).strip().rstrip(".")
        raise InputError(f"{path} is not a whole Parquet file: {cause}.") from None
