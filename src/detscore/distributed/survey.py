"""The first pass over the shards, which leaves a few rows to stand in for all the others.

The stand-ins have a row for every image and for every kind of prediction, and stay as they came. So
they are read, joined, checked and warned of just as the whole would be, by the same code.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from detscore.distributed.cells import CellReader, Cells
from detscore.distributed.rows import ShardRows
from detscore.formats.joining.units import LARGEST_SHARE
from detscore.formats.tabular.roles import column_pairs, find_roles
from detscore.tables.arrays import Bools, Floats, Ints, Longs

BOX_ROW_BYTES = 56
ROWS_PER_SAMPLE = 512
FEWEST_SAMPLES = 8
CATALOG_ROLES = (
    ("image_id", "file_name", "image_width", "image_height"),
    ("category_id", "category_name"),
)


class Survey(NamedTuple):
    cells: Cells
    copies: Longs
    """For the first row of each kind, how many there are of that kind; 0 for the others."""
    load: Floats
    """For the rows of a random sample, the bytes of input that each stands for; else 0."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StandIns(ShardRows):
    """A survey, read as predictions."""

    copies: Longs
    load: Floats

    def count_of(self, rows: Bools) -> int:
        return int(self.copies[rows].sum())


def surveyed(reader: CellReader, cells: Cells) -> Survey:
    rows, places = reader.read(cells)
    count = len(rows)
    # At random, since a stride could keep in step with a fixed number of rows to an image.
    sample = np.random.default_rng(count).choice(
        count, min(count, FEWEST_SAMPLES + count // ROWS_PER_SAMPLE), replace=False
    )
    shapes = (rows.masks.characters, rows.masks.numbers) if rows.masks else ()
    size = sum(each.values.nbytes for each in (*shapes, rows.keypoints) if each)
    load = np.zeros(len(cells.row))
    load[places[sample]] = (size + BOX_ROW_BYTES * count) / max(len(sample), 1)
    return _thinned(reader, Survey(cells, np.ones(len(load), np.int64), load), rows, places)


def merged(reader: CellReader, *surveys: Survey) -> Survey:
    """From those of consecutive shards."""
    cells, copies, load = zip(
        *[each for each in surveys if len(each.load)] or surveys[:1], strict=True
    )
    whole = Survey(reader.joined(cells), np.concatenate(copies), np.concatenate(load))
    return _thinned(reader, whole, *reader.read(whole.cells))


def stand_ins(reader: CellReader, survey: Survey) -> StandIns:
    """Their units are what the reader makes of the rows that are like most."""
    rows, places = reader.read(survey.cells)
    copies, is_small = survey.copies[places], _are_small(rows.boxes_xywh)
    usual = (is_small == (2 * copies[is_small].sum() > copies.sum())) & (copies > 0)
    typical, _ = reader._replace(normalised=None).read(survey.cells.chosen(places[usual]))
    if typical.normalised:
        rows, _ = reader._replace(normalised=True).read(survey.cells)
    return StandIns(**rows.by_field(), copies=copies, load=survey.load[places])


def _thinned(reader: CellReader, survey: Survey, rows: ShardRows, places: Ints | Longs) -> Survey:
    kinds = _kinds(rows)
    firsts = _firsts(kinds)
    copies = np.zeros_like(survey.copies)
    copies[places[firsts]] = np.bincount(kinds, survey.copies[places])[kinds[firsts]]
    # An image's best prediction is the best evidence of how the classes are numbered.
    best = np.full(len(rows.images), -np.inf)
    np.maximum.at(best, rows.image, rows.score)
    leaders = np.flatnonzero(rows.score == best[rows.image])
    kept = (copies > 0) | (survey.load > 0)
    kept[places[leaders[_firsts(rows.image[leaders])]]] = True
    for statements in _first_statements(reader, survey.cells):
        kept[statements] = True
    return Survey(survey.cells.chosen(np.flatnonzero(kept)), copies[kept], survey.load[kept])


def _first_statements(reader: CellReader, cells: Cells) -> Iterator[Longs]:
    """The rows that say something new of an image or a class, which other shards may contradict."""
    roles = find_roles(cells.table.column_names, column_pairs(reader.columns))
    for catalog in CATALOG_ROLES:
        if len(stated := [role for role in catalog if role in roles]) > 1:
            table = cells.table.select([roles[role] for role in stated]).rename_columns(stated)
            table = table.unify_dictionaries().append_column("row", [np.arange(len(table))])
            groups = table.group_by(stated, use_threads=False)
            yield groups.aggregate([("row", "min")])["row_min"].to_numpy()


def _firsts(codes: Ints | Longs) -> Longs:
    """Where each code first occurs, in the order of the codes."""
    firsts = np.full(codes.max(initial=0) + 1, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    return firsts[firsts < len(codes)]


def _are_small(boxes: Floats) -> Bools:
    small = np.abs(boxes[:, 0]) <= LARGEST_SHARE
    small[small] = np.abs(boxes[small]).max(axis=1) <= LARGEST_SHARE
    return small


def _kinds(rows: ShardRows) -> Longs:
    """Tells rows apart by all that decides the task or the units, or that a warning counts."""
    kinds = 64 * rows.label.astype(np.int64)
    kinds[_are_small(rows.boxes_xywh)] += 32
    kinds[np.minimum(rows.boxes_xywh[:, 2], rows.boxes_xywh[:, 3]) <= 0] += 16
    if rows.keypoints:
        kinds += 8 * (rows.keypoints.lengths > 0)
    if rows.masks:
        kinds += 4 * rows.masks.drawn + rows.masks.forms
    return kinds
