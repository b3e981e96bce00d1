"""The lines of many small text files, as one table of fields."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from detscore.formats.joining.labels import Labels
from detscore.kernels.text_rows import field_spans
from detscore.tables.arrays import Bools, Bytes, Floats, Ints, Longs
from detscore.tables.errors import InputError, quoted
from detscore.tables.ragged import Ragged
from detscore.tables.sources import LineSource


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

    @property
    def number_counts(self) -> Ints:
        """How many numbers end each row, after a class or an image of one field or more."""
        return self.counts - np.maximum(self.worded, 1)

    @property
    def begin_with_word(self) -> Bools:
        return np.isnan(self.numbers(0, 1)[:, 0])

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
        return Labels.of_texts([Ragged(self.text, starts, stops)])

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
