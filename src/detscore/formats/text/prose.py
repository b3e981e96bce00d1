"""Finds the lines of text files that are no data: comments, titles and headers."""

import re

import numpy as np

from detscore.formats.text.rows import TextRows
from detscore.tables.arrays import Bools

BOX_SIZE = 4
VALUE = r"(?i)(?<![\w.])(\.?\d+|nan\b|inf\b|none\b|null\b)"


def without_prose(rows: TextRows) -> TextRows:
    for find in (_plain_comments, _attached_comments, _headings):
        if (found := find(rows)).any():
            rows = rows[~found]
    return rows


def _plain_comments(rows: TextRows) -> Bools:
    """Lines that begin with a # that stands alone."""
    marked: Bools = rows.text[rows.starts] == ord("#")
    marked[marked] = rows.text[rows.starts[marked] + 1] <= ord(" ")
    return marked


def _attached_comments(rows: TextRows) -> Bools:
    """Lines that begin with #, but for the rows of a class or an image with a name like "#3"."""
    marked: Bools = rows.text[rows.starts] == ord("#")
    if not marked.any():
        return marked
    own, others = rows[marked], rows[~marked]
    numbers = np.append(0, np.cumsum(~np.isnan(rows.fields.values)))
    is_row = numbers[own.fields.stops] - numbers[own.fields.starts] >= BOX_SIZE
    if len(others) and not others.begin_with_word.any():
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
    named = rows.begin_with_word
    wordy = _leading(rows, wordy & named)
    if not wordy.any():
        return wordy
    lines = rows[wordy].names(0, rows.counts[wordy])
    known = {*rows[named & ~wordy].names(0, 1).values}
    is_prose = [
        len(re.findall(VALUE, line)) < BOX_SIZE and line.partition(" ")[0] not in known
        for line in lines.values
    ]
    wordy[wordy] = np.array(is_prose)[lines.codes]
    headings = _leading(rows, wordy)
    # A file of words alone is an image without objects only where other files have headings too.
    has_rows = np.bincount(rows.files[~headings], minlength=len(rows.paths)) > 0
    return headings & has_rows[rows.files[headings]].any()


def _leading(rows: TextRows, chosen: Bools) -> Bools:
    """Those of the `chosen` rows that have no other kind above them in their file."""
    leading: Bools = rows.files > np.maximum.accumulate(np.where(chosen, -1, rows.files))
    return leading
