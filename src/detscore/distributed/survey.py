"""The first pass over the shards, which leaves a few rows to stand in for all the others.

The stand-ins are an ordinary table, with a row for every image and for every kind of prediction.
So they are joined, checked and warned of just as the whole would be, by the same code.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from detscore.distributed.rows import ShardRows, concatenated, portable
from detscore.formats.joining.labels import Labels
from detscore.tables.arrays import Bools, Floats, Ints, Longs
from detscore.tables.catalogs import Classes, Images
from detscore.tables.errors import InputError

BOX_ROW_BYTES = 56
ROWS_PER_SAMPLE = 512
FEWEST_SAMPLES = 8


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StandIns(ShardRows):
    copies: Longs
    """For the first row of each kind, how many there are of that kind; 0 for the others."""
    load: Floats
    """For the rows of a random sample, the bytes of input that each stands for; else 0."""

    def count_of(self, rows: Bools) -> int:
        return int(self.copies[rows].sum())


def surveyed(rows: ShardRows) -> StandIns:
    count = len(rows)
    # At random, since a stride could keep in step with a fixed number of rows to an image.
    sample = np.random.default_rng(count).choice(
        count, min(count, FEWEST_SAMPLES + count // ROWS_PER_SAMPLE), replace=False
    )
    shapes = (rows.masks.characters, rows.masks.numbers) if rows.masks else ()
    size = sum(each.values.nbytes for each in (*shapes, rows.keypoints) if each)
    load = np.zeros(count)
    load[sample] = (size + BOX_ROW_BYTES * count) / max(len(sample), 1)
    return _thinned(StandIns(**vars(rows), copies=np.ones(count, np.int64), load=load))


def merged(*surveys: StandIns) -> StandIns:
    """From those of consecutive shards."""
    filled = [each for each in surveys if len(each)] or [surveys[0]]
    first = filled[0]
    for other in filled:
        if other.normalised != first.normalised:
            shares, pixels = (first, other) if first.normalised else (other, first)
            raise InputError(
                f"{shares.describe(0)} is in normalised coordinates, but {pixels.describe(0)} is "
                "in pixels. All shards must be in the same units."
            )
    images, classes = [each.images for each in filled], [each.classes for each in filled]
    keys, image, first_images = _united([each.keys for each in images], filled, "image")
    ids, label, first_classes = _united([each.ids for each in classes], filled, "label")
    file_names = np.concatenate([np.array(each.file_names, object) for each in images])
    names = np.concatenate([np.array(each.names, object) for each in classes])
    whole = replace(
        concatenated(filled),
        images=Images(
            keys=keys,
            file_names=file_names[first_images].tolist(),
            sizes=np.concatenate([each.sizes for each in images])[first_images],
            has_ids=all(each.has_ids for each in images),
        ),
        classes=Classes(ids, names[first_classes].tolist(), any(each.declared for each in classes)),
        notes=tuple(dict.fromkeys(note for each in filled for note in each.notes)),
        pieces={at: source for each in filled for at, source in each.pieces.items()},
        image=image,
        label=label,
    )
    return _thinned(whole)


def _united(
    catalogs: Sequence[Sequence[Any]], tables: Sequence[StandIns], column: str
) -> tuple[list[Any], Ints, Longs]:
    """The distinct keys, the tables' `column` as codes into them, and where each key first is."""
    keys = Labels.of([key for catalog in catalogs for key in catalog])
    own_codes = np.split(keys.codes, np.cumsum(list(map(len, catalogs)))[:-1])
    codes = [own[getattr(table, column)] for own, table in zip(own_codes, tables, strict=True)]
    return keys.values, np.concatenate(codes), _firsts(keys.codes)


def _firsts(codes: Ints | Longs) -> Longs:
    """Where each code first occurs, in the order of the codes."""
    firsts = np.full(codes.max(initial=0) + 1, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    return firsts[firsts < len(codes)]


def _thinned(rows: StandIns) -> StandIns:
    kinds = _kinds(rows)
    firsts = _firsts(kinds)
    copies = np.zeros(len(rows), np.int64)
    copies[firsts] = np.bincount(kinds, rows.copies)[kinds[firsts]]
    # An image's best prediction is the best evidence of how the classes are numbered.
    best = np.full(len(rows.images), -np.inf)
    np.maximum.at(best, rows.image, rows.score)
    leaders = np.flatnonzero(rows.score == best[rows.image])
    kept = (copies > 0) | (rows.load > 0)
    kept[leaders[_firsts(rows.image[leaders])]] = True
    return portable(replace(rows, copies=copies)[np.flatnonzero(kept)])


def _kinds(rows: StandIns) -> Longs:
    """Tells rows apart by all that decides the task, or that a warning counts."""
    kinds = 32 * rows.label.astype(np.int64)
    kinds += 16 * (np.minimum(rows.boxes_xywh[:, 2], rows.boxes_xywh[:, 3]) <= 0)
    if rows.keypoints:
        kinds += 8 * (rows.keypoints.lengths > 0)
    if rows.masks:
        kinds += 4 * rows.masks.drawn + rows.masks.forms
    return kinds
