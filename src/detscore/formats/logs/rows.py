"""The rows of a log, and the checks on their values."""

import json
from collections.abc import Callable, Iterator, Mapping
from math import isfinite, isnan, nan
from typing import Any, NamedTuple

from detscore.tables.errors import InputError, counted, quoted
from detscore.tables.training_log import Entry

# Far above the rounding of a perfect score, and far below a figure in percent.
HIGHEST_FIGURE = 1.0001


class Meaning(NamedTuple):
    """Of a name in a log."""

    task: str
    split: str
    protocol: str
    figure: str


class Row(NamedTuple):
    place: str
    """file:line"""
    values: Mapping[str, Any]

    def number(self, name: str) -> float:
        """NaN where it is left out."""
        value = self.values.get(name)
        try:
            return nan if value in (None, "") else float(value)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{self.place}: {name} is {quoted(value)}, not a number.") from None

    def step(self, name: str) -> int:
        if not (step := self.number(name)).is_integer() or abs(step) > 2**53:
            given = quoted(self.values.get(name))
            raise InputError(f"{self.place}: {name} must be a whole number, not {given}.")
        return int(step)

    def figure(self, name: str, scale: float = 1) -> float:
        """pycocotools' -1 for undefined becomes NaN."""
        value = self.number(name) / scale
        if isnan(value) or -1 in (value, self.number(name)):
            return nan
        if not 0 <= value <= HIGHEST_FIGURE:
            given = quoted(self.values[name])
            raise InputError(f"{self.place}: {name} must lie from 0 to {scale:g}, not {given}.")
        return value

    def losses(self, step: int, names: Mapping[str, str]) -> Iterator[Entry]:
        """`names` gives the split of each loss."""
        for name, split in names.items():
            if isfinite(loss := self.number(name)):
                yield Entry.of_loss(step, split, loss)

    def evaluations(
        self, step: int, meaning_of: Callable[[str], Meaning | None], scale: float = 1
    ) -> list[Entry]:
        groups: dict[tuple[str, str, str], dict[str, float]] = {}
        for name, value in self.values.items():
            if (meaning := meaning_of(name)) and value != "":
                groups.setdefault(meaning[:3], {})[meaning.figure] = self.figure(name, scale)
        return [
            Entry(step, task, split, figures, protocol)
            for (task, split, protocol), figures in groups.items()
        ]


def json_rows(name: str, text: str) -> tuple[list[Row], list[str]]:
    """The objects of JSON Lines, and a note on those that a killed run left unfinished."""
    rows, unfinished = [], []
    for number, line in enumerate(text.splitlines(), 1):
        # After a power cut, a file can end in zeros.
        if not (line := line.strip(" \t\0")):
            continue
        if not line.startswith("{"):
            raise InputError(f"{name}:{number} is not a JSON object: {quoted(line)}.")
        try:
            rows.append(Row(f"{name}:{number}", json.loads(line)))
        except (ValueError, RecursionError):
            unfinished.append(f"{name}:{number}")
    return rows, unfinished_notes(unfinished)


def unfinished_notes(places: list[str]) -> list[str]:
    return [f"Skipped {counted(len(places), 'unfinished line')}. First: {at}." for at in places[:1]]
