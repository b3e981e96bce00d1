"""Reads CSV as spreadsheets save it: with commas, semicolons or tabs, and decimal commas."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import numpy as np

from detscore.formats.disk.files import FilePath, read_head, read_text
from detscore.tables.arrays import Floats
from detscore.tables.errors import InputError

MOST_TITLE_ROWS = 20
HEAD_BYTES = 1 << 18
MISSING = "NA"
"""What R writes for an empty cell."""
WORDS = {"": "nan", MISSING.lower(): "nan", "true": "1", "false": "0", "yes": "1", "no": "0"}


def csv_head(path: FilePath) -> tuple[str, list[list[str]]]:
    """The separator, and the rows among which the header must be."""
    lines = head_lines(path)
    separator = _separator(lines)
    readers = (
        csv.reader([line[: 1 << 16]], delimiter=separator, skipinitialspace=True) for line in lines
    )
    return separator, [next(reader, []) for reader in readers]


def head_lines(path: FilePath) -> list[str]:
    head = read_head(path, HEAD_BYTES).replace("\0", "")  # Python 3.10's reader takes no NUL.
    return re.split("\r\n?|\n", head, maxsplit=MOST_TITLE_ROWS)[:MOST_TITLE_ROWS]


def _separator(head: Sequence[str]) -> str:
    """From a file's first lines."""
    separator = max("\t;,|", key=lambda mark: (sum(mark in line for line in head), mark != ","))
    return separator if separator in "".join(head) else " "


def csv_rows(path: FilePath) -> Iterator[list[str]]:
    """A row for each line, blank or not."""
    lines = read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    separator = _separator(lines[:MOST_TITLE_ROWS])
    # Only a row whose quote is never closed reaches into the line that is added here.
    reader = csv.reader([*lines, ""], delimiter=separator, skipinitialspace=True)
    try:
        while (line := reader.line_num + 1) <= len(lines):
            row = next(reader)
            if reader.line_num > len(lines):
                raise csv.Error("a quote is never closed")
            yield row
    except csv.Error as error:
        raise InputError(f"{os.fsdecode(path)}:{line} is not CSV: {error}.") from None


def padded_columns(
    rows: Iterable[list[str]], count: int, path: str, first_line: int
) -> list[Sequence[str]]:
    """Short rows end in empty fields. Long ones are refused."""
    columns = [fields[1:] for fields in zip_longest([""] * count, *rows, fillvalue="")]
    for fields in columns[count:]:
        if long := [at for at, field in enumerate(fields) if field.strip()]:
            raise InputError(
                f"{path}:{first_line + long[0]} has more fields than the header. "
                "Put quotes around decimal commas."
            )
    return list(columns[:count])


def csv_numbers(fields: Sequence[str]) -> Floats:
    """NaN for an empty field, and infinity for one that is no number."""
    if not any(fields):
        return np.full(len(fields), np.nan)
    try:
        return np.fromiter(map(float, fields), np.float64, len(fields))
    except ValueError:
        return np.fromiter(map(_number, fields), np.float64, len(fields))


def _number(field: str) -> float:
    text = field.strip().lower().replace(",", ".")
    try:
        return float(WORDS.get(text, text))
    except ValueError:
        return np.inf
