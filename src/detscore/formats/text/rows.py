"""The lines of many small text files, read as one."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from detscore.formats.disk.files import decoded, read_each
from detscore.formats.joining.labels import Labels
from detscore.kernels.json_values import PADDING
from detscore.kernels.rows import Vocabulary
from detscore.kernels.text_rows import field_spans, split_rows
from detscore.tables.arrays import Bools, Bytes, Floats, Ints, Longs
from detscore.tables.errors import InputError, quoted
from detscore.tables.ragged import Ragged
from detscore.tables.sources import LineSource
from detscore.workers import Workers

FILES_PER_REPORT = 1024
BOX_SIZE = 4
VALUE = re.compile(r"(?<![\w.])(\.?\d+|nan\b|inf\b|none\b|null\b)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class TextRows:
    """A row for each line that is not blank."""

    paths: list[str]
    text: Bytes
    fields: Ragged
    """Each field as a number, or NaN if it is a word."""
    starts: Longs
    files: Ints
    lines: Ints
    worded: Ints
    """How many fields a row has up to its last word."""

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Bools | slice) -> "TextRows":
        columns = ("fields", "starts", "files", "lines", "worded")
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    @cached_property
    def counts(self) -> Ints:
        return self.fields.lengths.astype(np.int32)

    def source(self, name: str, format: str, usual_protocol: str = "") -> LineSource:
        source = LineSource(name, format, self.paths, self.files, self.lines)
        source.usual_protocol = usual_protocol
        return source

    def place(self, row: int) -> str:
        return f"{self.paths[self.files[row]]}:{self.lines[row]}"

    def refuse(self, faulty: Bools, expected: str) -> None:
        if faulty.any():
            row = int(faulty.argmax())
            line = self.text[self.starts[row] :][:400].tobytes().splitlines()[0]
            shown = quoted(line.decode(errors="replace").strip())
            raise InputError(f"{self.place(row)} should be {expected}, but is {shown}.")

    def numbers(self, firsts: Ints | int, count: int) -> Floats:
        """(N, count): each row's fields from `firsts` on. May be a view of them."""
        values, places = self.fields.values, self.fields.starts + firsts
        if not len(self):
            return np.empty((0, count))
        windows: Floats = np.lib.stride_tricks.sliding_window_view(values, count)
        steps = np.diff(places)
        if len(steps) and steps.min() == steps.max():
            return windows[int(places[0]) : int(places[-1]) + 1 : int(steps[0])]
        gathered: Floats = windows[places]
        return gathered

    def names(self, firsts: Ints | int, ends: Ints | int) -> Labels:
        """The text of each row's fields from `firsts` up to `ends`."""
        starts, stops = np.empty((2, len(self)), np.int64)
        first, end = (np.full(len(self), bound, np.int32) for bound in (firsts, ends))
        field_spans(self.text, self.starts, first, end, starts, stops)
        codes = np.empty(len(self), np.int32)
        Vocabulary().number(self.text, starts, stops, codes)
        debuts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
        text = self.text.data
        spans = zip(starts[debuts].tolist(), stops[debuts].tolist(), strict=True)
        return Labels(codes, [str(text[start:stop], "utf-8", "replace") for start, stop in spans])

    def classes(self, firsts: Ints | int, ends: Ints | int) -> Labels:
        """Whole numbers if no row has a word there (0.0 is 0), and otherwise names."""
        numbers = self.numbers(firsts, 1)[:, 0]
        if np.isnan(numbers).any() or np.any(np.subtract(ends, firsts) > 1):
            spelled = self.names(firsts, ends)
            merged = Labels.of([" ".join(name.split()).strip('"') for name in spelled.values])
            return Labels(merged.codes[spelled.codes], merged.values)
        self.refuse(
            (numbers != np.floor(numbers)) | (numbers < 0) | (numbers > 1e15),
            "a row whose class is a name or a whole number from 0",
        )
        return Labels.of(numbers.astype(np.int64))


def read_rows(paths: list[str], workers: Workers) -> TextRows:
    """Without comments, titles and headers."""
    rows = split_files(paths, workers)
    if rows.worded.any():
        for find in (_comments, _headings):
            if (found := find(rows)).any():
                rows = rows[~found]
    return rows


def split_files(paths: list[str], workers: Workers) -> TextRows:
    joined, stops = bytearray(), []
    for path, data in zip(paths, read_each(paths), strict=True):
        joined += _plain(data, path)
        joined += b"\n"
        stops.append(len(joined))
        if len(stops) % FILES_PER_REPORT == 0:
            workers.report("Reading text files", len(stops), len(paths))
    most_rows = joined.count(b"\n") + (b"\r" in joined and joined.count(b"\r"))
    # Pages that are never written cost no memory, so room for the most fields is cheap.
    values = np.empty(len(joined) // 2 + 1)
    joined += bytes(PADDING)
    text = np.frombuffer(joined, np.uint8)
    offsets, starts = np.empty((2, most_rows + 1), np.int64)
    files, lines, worded = (np.empty(most_rows, np.int32) for _ in range(3))
    count = split_rows(
        text, np.array(stops, np.int64), values, offsets, starts, files, lines, worded
    )
    fields = Ragged(values[: offsets[count]], offsets[:count], offsets[1 : count + 1])
    return TextRows(
        paths, text, fields, starts[:count], files[:count], lines[:count], worded[:count]
    )


def _comments(rows: TextRows) -> Bools:
    """Lines that begin with #, but for the rows of a class or an image with a name like "#3"."""
    marked: Bools = rows.text[rows.starts] == ord("#")
    if not marked.any():
        return marked
    own, others = rows[marked], rows[~marked]
    numbers = np.append(0, np.cumsum(~np.isnan(rows.fields.values)))
    is_row = numbers[own.fields.stops] - numbers[own.fields.starts] >= BOX_SIZE
    if len(others) and not np.isnan(others.numbers(0, 1)).any():
        return marked
    firsts, known = own.names(0, 1), {*others.names(0, 1).values}
    is_new = np.array([first.lstrip("#") not in known for first in firsts.values])
    marked[marked] = ~(is_row & is_new[firsts.codes])
    return marked


def _headings(rows: TextRows) -> Bools:
    """Titles and column names above a file's rows. What may be a damaged row is not one."""
    wordy: Bools = (rows.worded > 0) & (rows.worded >= rows.counts - 1)
    if not wordy.any():
        return wordy
    named = np.isnan(rows.numbers(0, 1)[:, 0])
    wordy = _leading(rows, wordy & named)
    if not wordy.any():
        return wordy
    lines = rows[wordy].names(0, rows.counts[wordy])
    known = {*rows[named & ~wordy].names(0, 1).values}
    is_prose = [
        len(VALUE.findall(line)) < BOX_SIZE and line.partition(" ")[0] not in known
        for line in lines.values
    ]
    wordy[wordy] = np.array(is_prose)[lines.codes]
    headings = _leading(rows, wordy)
    # A file of words alone is an image without objects only where other files have headings too.
    return headings & np.isin(rows.files[headings], rows.files[~headings]).any()


def _leading(rows: TextRows, chosen: Bools) -> Bools:
    """Those of the `chosen` rows that have no other kind above them in their file."""
    leading: Bools = rows.files > np.maximum.accumulate(np.where(chosen, -1, rows.files))
    return leading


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
