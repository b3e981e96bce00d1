"""Reads JSON Lines, or the list of records that pandas writes, as an Arrow table."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.json

from detscore.formats.disk.files import read_head, read_json, read_text
from detscore.formats.tabular.blocks import ARROW_BLOCK_BYTES, line_blocks, parsed_blocks
from detscore.formats.tabular.buffers import POOL
from detscore.tables.errors import InputError
from detscore.workers import Workers


def read_json_table(path: str, workers: Workers) -> pa.Table:
    is_list = read_head(path).lstrip().startswith("[")
    if not is_list:
        with suppress(pa.ArrowException):
            blocks = line_blocks(path)
            return parsed_blocks(
                "Reading JSON Lines", lambda _, text: _table(text), blocks, workers
            )
    # Python names a faulty line and takes NaN, and Arrow then finds one type for a whole column.
    import msgspec

    records = read_json(path) if is_list else list(_records(path))
    try:
        return _table(msgspec.json.Encoder().encode_lines(records))
    except (pa.ArrowException, RecursionError, UnicodeError) as error:
        raise InputError(f"{path} is not a table in JSON Lines: {error}.") from None


def _table(lines: bytes) -> pa.Table:
    if not lines or lines.isspace():
        return pa.table({})
    settings = pyarrow.json.ReadOptions(use_threads=False, block_size=ARROW_BLOCK_BYTES)
    return pyarrow.json.read_json(pa.py_buffer(lines), settings, memory_pool=POOL)


def _records(path: str) -> Iterator[Any]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                yield json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise InputError(f"{path}:{number} is not valid JSON: {cause}.") from None
