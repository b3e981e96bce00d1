"""Reads many text files, and splits them into rows of fields."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from detscore.formats.disk.batches import in_batches, read_batch
from detscore.formats.disk.files import decoded
from detscore.formats.text.rows import TextRows
from detscore.kernels.json_values import PADDING
from detscore.kernels.text_rows import count_lines_and_fields, split_lines
from detscore.tables.arrays import zeroed
from detscore.tables.ragged import Ragged
from detscore.workers import Workers


class _Batch(NamedTuple):
    text: bytes
    file_sizes: list[int]
    line_count: int
    field_count: int


def read_rows(paths: list[str], workers: Workers) -> TextRows:
    """Without comments, titles and headers."""
    rows = split_files(paths, workers)
    if not rows.worded.any():
        return rows
    from detscore.formats.text.prose import without_prose

    return without_prose(rows)


def split_files(paths: list[str], workers: Workers) -> TextRows:
    """Each batch is counted as it is read, so that it can be split straight into its place."""
    joined, file_sizes, counts = bytearray(), [0], [(0, 0, 0)]

    def take(batch: _Batch) -> bool:
        joined.extend(batch.text)
        file_sizes.extend(batch.file_sizes)
        counts.append((len(batch.file_sizes), batch.line_count, batch.field_count))
        workers.report("Reading text files", len(file_sizes) - 1, len(paths))
        return True

    workers.feed(_read, in_batches(paths), take)
    joined.extend(bytes(PADDING))
    text, file_offsets = np.frombuffer(joined, np.uint8), np.cumsum(file_sizes, dtype=np.int64)
    first_files, first_lines, first_fields = np.cumsum(counts, axis=0).T.tolist()
    values, offsets = zeroed((first_fields[-1],)), zeroed((first_lines[-1] + 1,), np.int64)
    starts, worded = zeroed((first_lines[-1],), np.int64), zeroed((first_lines[-1],), np.int32)
    line_counts = np.empty(len(paths), np.int32)

    def split(batch: int) -> None:
        files, line = slice(*first_files[batch : batch + 2]), first_lines[batch]
        columns = offsets[line + 1 :], starts[line:], worded[line:], line_counts[files]
        split_lines(text, file_offsets[files.start :], first_fields[batch], values, *columns)

    workers.map("Splitting text files", split, list(range(len(counts) - 1)))
    files = np.arange(len(paths), dtype=np.int32).repeat(line_counts)
    lines = (line_counts - line_counts.cumsum(dtype=np.int32)).repeat(line_counts)
    lines += np.arange(1, len(lines) + 1, dtype=np.int32)
    fields = Ragged(values, offsets[:-1], offsets[1:])
    rows = TextRows(paths, text, fields, starts, files, lines, worded)
    return rows if rows.counts.all() else rows[rows.counts > 0]


def _read(paths: Sequence[str]) -> _Batch:
    as_saved = read_batch(paths)
    text = b"".join(texts := [*map(_ended, as_saved)])
    if not text.isascii() or b"," in text or b";" in text:
        text = b"".join(texts := [*map(_ended, map(_plain, as_saved, paths))])
    return _Batch(text, [*map(len, texts)], *count_lines_and_fields(np.frombuffer(text, np.uint8)))


def _ended(text: bytes) -> bytes:
    return text if not text or text.endswith(b"\n") else text + b"\n"


def _plain(data: bytes, path: str) -> bytes:
    """UTF-8, with blanks between the fields and points in the numbers."""
    if not data.isascii():
        data = decoded(data, path).replace("\xa0", " ").replace("\ufeff", "").encode()
    if b";" in data:
        data = re.sub(rb";(?= *[-+.\d])|(?<=\d);+", b" ", data)
    if b"," not in data:
        return data
    if re.search(rb"\d,\d+[ \t]+-?\d", data):
        return re.sub(rb"(?<=\d),(?=\d)", b".", data)
    return re.sub(rb",(?= *[-+.\d])|(?<=\d),+", b" ", data)
