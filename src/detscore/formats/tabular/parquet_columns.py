"""Reads the columns of Parquet files, as many as it can straight into their final form."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, chain
from operator import itemgetter

import pyarrow as pa

from detscore.formats.tabular.buffers import (
    even_rows,
    floats_in,
    is_number,
    is_number_list,
    is_text,
)
from detscore.formats.tabular.label_columns import fits_int64, integer_labels
from detscore.formats.tabular.parquet import ROWS_PER_BATCH, RowGroup
from detscore.formats.tabular.parquet_footers import delta_columns, read_footer
from detscore.formats.tabular.ready import Ready
from detscore.formats.tabular.roles import (
    CLASS_ROLES,
    IMAGE_ROLES,
    Pairs,
    Roles,
    box_layout,
    find_roles,
    shape_roles,
)
from detscore.tables.arrays import Floats, side_by_side, zeroed
from detscore.tables.errors import InputError
from detscore.workers import Workers

COST_OF_NUMBERING = 2  # A column of ids takes as long as so many of plain numbers.


def read_parquet(
    paths: Sequence[str], pairs: Pairs, workers: Workers
) -> tuple[list[pa.Table], Ready]:
    """A table for each file, less the columns that are `Ready`, which are never in memory twice.

    The work is done on our threads, since Arrow's own pool would outlive the call.
    """
    footers = {path: read_footer(path) for path in paths}
    schemas = {path: footer.schema.to_arrow_schema() for path, footer in footers.items()}
    by_file = {path: RowGroup.all_in(path, footer) for path, footer in footers.items()}
    groups = [*chain(*by_file.values())]
    *starts, count = accumulate((group.size for group in groups), initial=0)
    roles = find_roles(schemas[paths[0]].names, pairs)
    widths, numbered = _ready_columns(roles, [*schemas.values()])
    ready = Ready({titles: zeroed((count, width)) for titles, width in widths.items()}, {})
    taken, shapes = [*chain(*widths), *numbered], [*map(roles.get, shape_roles(roles))]
    plain = {path: {*shapes, *delta_columns(path, footer)} for path, footer in footers.items()}
    rests: dict[tuple[str, int], list[pa.RecordBatch]] = {}

    def number(title: str) -> None:
        batches = chain.from_iterable(group.batches([title], ROWS_PER_BATCH) for group in groups)
        ready.labels[title] = integer_labels((batch[title] for batch in batches), count)

    def read_rest(group: RowGroup) -> None:
        rest = [field for field in schemas[group.path] if field.name not in taken]
        # Names and attributes mostly repeat, and would take many times their room in the file.
        texts = [field.name for field in rest if is_text(field.type)]
        coded = [title for title in texts if title not in plain[group.path]]
        # Batches spare memory. Only numbers come so: each would repeat a text's dictionary.
        size = ROWS_PER_BATCH if all(is_number(field.type) for field in rest) else group.size
        batches = group.batches([field.name for field in rest], size, coded)
        rests[group.path, group.number] = list(batches) if rest else []

    # Each job comes with the number of columns that it reads of one group, or its equal. The long
    # ones go first, so that all threads end together, but the groups stay in order, for errors.
    jobs = [(COST_OF_NUMBERING * len(groups), partial(number, title)) for title in numbered]
    jobs += [(len(schemas[paths[0]]) - len(taken), partial(read_rest, group)) for group in groups]
    jobs += [
        (numbers.shape[1], partial(_fill, numbers[start:], group, titles))
        for titles, numbers in ready.numbers.items()
        for group, start in zip(groups, starts, strict=True)
    ]
    jobs.sort(key=itemgetter(0), reverse=True)
    workers.map("Reading Parquet", lambda job: job[1](), jobs)

    def table(path: str) -> pa.Table:
        if not (size := sum(group.size for group in by_file[path])):
            return schemas[path].empty_table()
        batches = [batch for group in by_file[path] for batch in rests[path, group.number]]
        rest = pa.Table.from_batches(batches) if batches else pa.table({})
        columns = [*rest.columns, *[pa.nulls(size)] * len(taken)]
        return pa.table(columns, [*rest.column_names, *taken], metadata=footers[path].metadata)

    return list(map(table, paths)), ready


def _ready_columns(
    roles: Roles, schemas: Sequence[pa.Schema]
) -> tuple[dict[tuple[str, ...], int], list[str]]:
    """Those that make arrays of numbers, with each array's width; and those of integer labels."""

    def held(
        fits: Callable[[pa.DataType], bool], *wanted: tuple[str, ...]
    ) -> list[tuple[str, ...]]:
        named = [tuple(roles[role] for role in each) for each in wanted if {*each} <= {*roles}]
        return [
            titles
            for titles in filter(None, named)
            if all(
                schema.names.count(title) == 1 and fits(schema.field(title).type)
                for schema in schemas
                for title in titles
            )
        ]

    box = box_layout(roles)
    sides, cell = (box, ()) if len(box) > 1 else ((), box)
    plain = held(is_number, sides, ("score",), ("area",), ("image_width", "image_height"))
    widths = {titles: len(titles) for titles in plain} | dict.fromkeys(
        held(is_number_list, cell), 4
    )
    labels = held(fits_int64, *zip((*IMAGE_ROLES, *CLASS_ROLES)))
    return widths, [*chain(*labels)]


def _fill(numbers: Floats, group: RowGroup, titles: Sequence[str]) -> None:
    """From a column for each of theirs, or from one column of lists."""
    start, width = 0, numbers.shape[1]

    def fault(row: int) -> InputError:
        place = f"{group.path}[{group.first_row + start + row}]"
        return InputError(f"{place}: {titles[0]} must be {width} numbers.")

    for batch in group.batches(titles, ROWS_PER_BATCH):
        rows = numbers[start : start + len(batch)]
        if len(titles) < width:
            rows[:] = even_rows(batch.column(0), width, fault)
        else:
            side_by_side([floats_in(batch[title]) for title in titles], rows)
        start += len(batch)
