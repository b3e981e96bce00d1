"""Reads CSV as spreadsheets save it: with commas, semicolons or tabs, and decimal commas."""

import csv
import os
from collections.abc import Iterator, Sequence

import numpy as np

from detscore.formats.disk.files import FilePath, read_text
from detscore.tables.arrays import Floats
from detscore.tables.errors import InputError

MOST_TITLE_ROWS = 20
WORDS = {"": "nan", "true": "1", "false": "0", "yes": "1", "no": "0"}


def separator_of(head: Sequence[str]) -> str:
    """From a file's first lines."""
    separator = max("\t;,|", key=lambda mark: (sum(mark in line for line in head), mark != ","))
    return separator if separator in "".join(head) else " "


def csv_rows(path: FilePath) -> Iterator[list[str]]:
    """A row for each line, blank or not."""
    lines = read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    separator = separator_of(lines[:MOST_TITLE_ROWS])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(f"{os.fsdecode(path)}:{reader.line_num} is not CSV: {error}.") from None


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
