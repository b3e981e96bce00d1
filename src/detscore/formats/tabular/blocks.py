"""Has Arrow parse a text file a block of lines at a time, on our threads.

Arrow's own pool of threads would outlive the call.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO

import pyarrow as pa

from detscore.formats.disk.csv_files import head_lines
from detscore.formats.disk.files import decoded, opened
from detscore.formats.tabular.buffers import POOL
from detscore.workers import Workers

BLOCK_BYTES = 1 << 20
ARROW_BLOCK_BYTES = 1 << 24
"""Arrow cannot read a longer row."""


def read_csv_blocks(
    path: str, separator: str, skipped: int, are_numbers: Sequence[bool], workers: Workers
) -> list[pa.ChunkedArray] | None:
    """A column of floats or of text for each of `are_numbers`. None if a row does not fit them."""
    import pyarrow.csv as csv

    # Arrow would take a run of spaces for empty fields, and a quote after a space for text.
    if separator == " " or f"{separator} " in head_lines(path)[skipped - 1]:
        return None
    types = {str(at): pa.float64() if each else pa.string() for at, each in enumerate(are_numbers)}
    syntax = csv.ParseOptions(
        delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
    )
    cells = csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True)

    def parse(number: int, block: bytes) -> pa.Table:
        reading = csv.ReadOptions(
            use_threads=False,
            block_size=ARROW_BLOCK_BYTES,
            skip_rows=0 if number else skipped,
            column_names=list(types),
        )
        table = csv.read_csv(pa.py_buffer(block), reading, syntax, cells, POOL)
        # Arrow takes all that follows an open quote in the last column for one cell.
        last = table.columns[-1][-1].as_py() if len(table) else None
        if "\n" in str(last) and not block.rstrip().endswith(b'"'):
            raise pa.ArrowInvalid
        return table

    try:
        return list(parsed_blocks("Reading CSV", parse, line_blocks(path, b'"'), workers).columns)
    except pa.ArrowInvalid:
        return None


def parsed_blocks(
    stage: str, parse: Callable[[int, bytes], pa.Table], blocks: Iterator[bytes], workers: Workers
) -> pa.Table:
    tables: list[pa.Table] = []

    def take(table: pa.Table) -> bool:
        tables.append(table)
        workers.report(stage, len(tables), None)
        return True

    workers.feed(lambda numbered: parse(*numbered), enumerate(blocks), take)
    return pa.concat_tables(tables or [pa.table({})], promote_options="permissive")


def line_blocks(path: str, quote: bytes = b"") -> Iterator[bytes]:
    """Whole lines of UTF-8. A block does not end between a pair of `quote` marks."""
    with opened(path) as file:
        is_utf8 = json.detect_encoding(file.peek(4)[:4]).startswith("utf-8")
        stream = file if is_utf8 else BytesIO(decoded(file.read(), path).encode())
        while block := stream.read(BLOCK_BYTES):
            parts = [block, stream.readline()]
            quotes = sum(part.count(quote) for part in parts if quote and quote in part)
            while quotes % 2 and parts[-1]:
                parts.append(stream.readline())
                quotes += parts[-1].count(quote)
            yield b"".join(parts)
