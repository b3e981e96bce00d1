"""DOTA's labelTxt files: four corners, a class and a difficult flag to a line."""

import re

import numpy as np

from detscore.formats.building import Draft
from detscore.formats.joining.labels import Labels
from detscore.formats.joining.units import LARGEST_SHARE
from detscore.formats.outlines import oriented_columns
from detscore.formats.text.per_image import ImageFiles
from detscore.formats.text.rows import TextRows
from detscore.tables.arrays import Bools

HEADER = r"(?i)(imagesource|gsd|acquisition[ _]dates?) ?:"
FLAGS = (0, 1, 2)
"""The devkit gives 2 to an object that it cuts when it splits an image."""


def is_dota(rows: TextRows) -> bool:
    """Whether half the rows are a header, or eight numbers and a word, or a class and a flag."""
    rows = rows[:1000]
    fitting = _headers(rows) | (~rows.begin_with_word & (rows.worded > 8))
    numbered = (rows.counts == 10) & (rows.worded == 0)
    numbers = rows[numbered].numbers(0, 10)
    has_flag = (numbers[:, 9:] == FLAGS).any(axis=1)
    fitting[numbered] = has_flag & (numbers[:, 1:8].max(axis=1) > LARGEST_SHARE)
    return bool(2 * fitting.sum() >= len(rows) > 0)


def read_dota(files: ImageFiles) -> Draft:
    rows = files.rows[~_headers(files.rows)]
    expected = "the x and y of four corners, a class and perhaps a difficult flag"
    name_ends = np.maximum(np.maximum(rows.worded, 9), rows.counts - 1)
    rows.refuse((rows.counts < 9) | (name_ends > np.maximum(rows.worded + 1, 9)), expected)
    corners = rows.numbers(0, 8)
    named = np.isnan(rows.numbers(8, 1)[:, 0])
    rows.refuse(np.isnan(corners).any(axis=1) | (~named & (rows.worded > 0)), expected)
    flags = np.where(rows.counts > name_ends, rows.numbers(rows.counts - 1, 1)[:, 0], 0)
    rows.refuse(flags != np.floor(flags), f"{expected} of 0 or 1")
    return Draft(
        source=rows.source(files.name, "DOTA", "dota"),
        image=Labels(rows.files, files.images),
        label=rows.classes(8, name_ends),
        shapes=oriented_columns(corners),
        difficult=flags != 0,
    )


def _headers(rows: TextRows) -> Bools:
    headers: Bools = (rows.counts < 9) & (rows.worded > 0)
    lines = rows[headers].names(0, rows.counts[headers])
    is_header = np.array([bool(re.match(HEADER, line)) for line in lines.values], bool)
    headers[headers] = is_header[lines.codes]
    return headers
