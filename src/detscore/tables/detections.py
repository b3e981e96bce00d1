"""The two tables that every format ends in."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from detscore.kernels.rows import smallest_side
from detscore.tables.arrays import Bools, Floats, Ints, Rows, recoded
from detscore.tables.catalogs import Classes, Images
from detscore.tables.errors import InputError, counted
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged
from detscore.tables.sources import Source

AnyTable = TypeVar("AnyTable", bound="Table")

# Products of two such numbers still fit a double, so no overlap is ever NaN.
LARGEST_COORDINATE = 1e150


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Table:
    """Parallel, C-contiguous columns with a row for each shape. It indexes like an array."""

    images: Images
    classes: Classes
    source: Source
    notes: tuple[str, ...] = ()
    """What was odd about the input, or which reading of it was taken."""
    normalised: bool = False
    """Whether coordinates are shares of the image, since its size in pixels is unknown."""

    image: Ints
    """An index into `images`."""
    label: Ints
    """An index into `classes`."""
    boxes_xywh: Floats
    masks: Masks | None = None
    keypoints: Ragged | None = None
    """x, y and a flag for each point."""
    corners: Floats | None = None
    """(N, 4, 2): an oriented box's corners, in order around it."""
    record: Ints | None = None
    """Each row's index in the source, once rows have been chosen."""

    def __len__(self) -> int:
        return len(self.image)

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} of {self.source.name}: {counted(len(self), 'row')}, "
            f"{counted(len(self.images), 'image')}, {counted(len(self.classes), 'class')}>"
        )

    def __getitem__(self: AnyTable, rows: Rows) -> AnyTable:
        chosen: dict[str, Any] = {"record": np.ascontiguousarray(self.records[rows])}
        if not isinstance(rows, slice) and np.asarray(rows).dtype == bool:
            rows = np.flatnonzero(rows)
        for name, column in self.by_field().items():
            if isinstance(column, np.ndarray):
                # For rows of several numbers, `take` is several times faster than indexing.
                part = column[rows] if isinstance(rows, slice) else column.take(rows, axis=0)
                chosen[name] = np.ascontiguousarray(part)
            elif isinstance(column, Masks | Ragged):
                chosen[name] = column[rows]
        return replace(self, **chosen)

    def by_field(self) -> dict[str, Any]:
        """Unlike `vars`, without what has been cached."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def records(self) -> Ints:
        return np.arange(len(self), dtype=np.int32) if self.record is None else self.record

    @cached_property
    def smallest_side(self) -> float:
        """The least width or height; NaN if a box holds NaN or a number beyond the limit."""
        return smallest_side(self.boxes_xywh, LARGEST_COORDINATE)

    def describe(self, row: int) -> str:
        return self.source.describe(int(row if self.record is None else self.record[row]))

    def refuse(self, faulty: Bools, problem: str) -> None:
        """Raises for the first faulty row, if there is one."""
        if faulty.any():
            raise InputError(f"{self.describe(int(faulty.argmax()))} {problem}")

    def noting(self: AnyTable, *notes: str) -> AnyTable:
        return replace(self, notes=(*self.notes, *notes)) if notes else self

    def noting_rows(self: AnyTable, odd: Bools, noun: str, remark: str) -> AnyTable:
        return self.noting(*self.row_notes(odd, noun, remark))

    def row_notes(self, odd: Bools, noun: str, remark: str) -> tuple[str, ...]:
        """One note for all the odd rows, with their count and an example; or none."""
        if not odd.any():
            return ()
        first = self.describe(int(odd.argmax()))
        return (f"{counted(self.count_of(odd), noun)} {remark} First: {first}.",)

    def count_of(self, rows: Bools) -> int:
        """How many of the input's rows these stand for."""
        return int(rows.sum())


class ImageClasses(NamedTuple):
    """Statements that each concern one class in one image."""

    image: Ints
    label: Ints

    def known(self) -> "ImageClasses":
        """Without the statements whose class is -1."""
        return ImageClasses(self.image[self.label >= 0], self.label[self.label >= 0])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GroundTruth(Table):
    """The labelled objects. `read_ground_truth` makes one."""

    area: Floats
    """As the labels state it, or NaN."""
    crowd: Bools
    difficult: Bools
    marked_ignore: Bools
    """The `ignore` field, which only some protocols honour."""
    keypoint_count: Floats | None = None
    """As the labels state it, or NaN."""
    verified: ImageClasses | None = None
    """Classes that someone looked for in an image, whether or not they found any."""
    incomplete: ImageClasses | None = None
    """Classes of which an image has more objects than are labelled."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Predictions(Table):
    """A model's output. Once joined, it shares the ground truth's images and classes."""

    score: Floats
    area: Floats | None = None
    """Stands in for the area of the box, where it is not NaN."""

    @cached_property
    def score_range(self) -> tuple[float, float]:
        """The lowest and the highest. Both are NaN if any score is."""
        return float(self.score.min(initial=np.inf)), float(self.score.max(initial=-np.inf))


def regrouped(
    truth: GroundTruth, predictions: Predictions, new_labels: Ints, classes: Classes
) -> tuple[GroundTruth, Predictions]:
    """Joined tables with class `i` made class `new_labels[i]`, or dropped where that is -1."""

    def moved(table: AnyTable) -> AnyTable:
        table = replace(table, classes=classes, label=recoded(table.label, new_labels))
        return table[table.label >= 0] if (new_labels < 0).any() else table

    def restated(statements: ImageClasses | None) -> ImageClasses | None:
        return statements and ImageClasses(statements.image, new_labels[statements.label]).known()

    truth = replace(truth, verified=restated(truth.verified), incomplete=restated(truth.incomplete))
    return moved(truth), moved(predictions)
