"""Keeps users' text as text in a CSV file."""

import re

FORMULA = r"^(\s*[-=+@]|[\t\r])"
INERT_PREFIX = r"^'(\s*[-=+@]|[\t\r])"


def inert(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe leads."""
    return re.sub(FORMULA, r"'\1", cell) if isinstance(cell, str) else cell
