"""Gathers the shapes that a labelling tool exported."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import compress
from typing import Any

import numpy as np

from detscore.formats.building import Draft
from detscore.formats.joining.labels import Labels
from detscore.formats.outlines import quadrilaterals
from detscore.tables.arrays import Bools, Floats
from detscore.tables.errors import InputError, counted
from detscore.tables.sources import LineSource

ELLIPSE_VERTICES = 64
MOST_PIXELS = 1 << 30
FLAT, NOT_FINITE = "flat shape", "a coordinate is not a finite number"
FAULTS = (AttributeError, LookupError, OSError, OverflowError, TypeError, ValueError)


class Drawing:
    """A reader calls `image`, then draws its shapes, and keeps `file` and `place` up to date.

    A shape may be given the facts `difficult`, `score` and `group`.
    """

    def __init__(self, name: str, format: str, paths: list[str]) -> None:
        self.name, self.format, self.paths = name, format, paths
        self.file = 0
        self.place: object = 1
        self.images: dict[str, int] = {}
        self.left_out: Counter[str] = Counter()
        self.notes: list[str] = []
        self._image = 0
        self._sizes: dict[int, tuple[float, float]] = {}
        # Flat lists, since an object for each shape would keep the garbage collector busy.
        self._records: list[Any] = []  # For each: image, file, place, class, difficult and score.
        self._corners: list[float] = []  # For each: two opposite corners of its box.
        self._masks: dict[int, Any] = {}  # For all but upright boxes: polygons, or run lengths.
        self._groups: dict[Hashable, int] = {}

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        """Whatever is amiss in a record, the message names its place."""
        try:
            yield
        except InputError:
            raise
        except FAULTS as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            if isinstance(error, AttributeError | TypeError):
                cause = "a value is of the wrong kind, such as text or null for a number"
            raise self._invalid(f"{self.paths[self.file]}:{self.place}", cause) from None

    def _invalid(self, place: str, cause: str) -> InputError:
        return InputError(f"{place} is not valid {self.format}: {cause}.")

    def image(self, name: str, width: Any = None, height: Any = None) -> None:
        self._image = self.images.setdefault(name, len(self.images))
        if width and height:
            self._sizes[self._image] = float(width), float(height)

    def box(
        self,
        name: Any,
        box_xyxy: Iterable[Any],
        difficult: bool = False,
        score: Any = None,
        group: Hashable = None,
    ) -> None:
        """An upright one, which may have been drawn from any corner. It joins no group."""
        self._corners += map(float, box_xyxy)
        name, score = "" if name is None else str(name), None if score is None else float(score)
        self._records += self._image, self.file, self.place, name, difficult, score

    def ellipse(
        self,
        name: str,
        centre: Sequence[float],
        radii: Sequence[float],
        degrees: float = 0,
        **facts: Any,
    ) -> None:
        angles = np.arange(ELLIPSE_VERTICES) * (2 * math.pi / ELLIPSE_VERTICES)
        points = np.column_stack([np.cos(angles), np.sin(angles)]) * radii + centre
        self.polygon(name, turned(points, centre, degrees), **facts)

    def polygon(self, name: str, points: Any, group: Hashable = None, **facts: Any) -> None:
        """Polygons of one class and `group` are the parts of one object."""
        flat = [float(number) for x, y in points for number in (x, y)]
        if not all(map(math.isfinite, flat)):
            raise ValueError(NOT_FINITE)
        xs, ys, row = flat[::2], flat[1::2], len(self._corners) // 4
        if len(xs) < 3 or min(xs) == max(xs) or min(ys) == max(ys):
            self.left_out[FLAT] += 1
            return
        whole = row if group is None else self._groups.setdefault((self._image, name, group), row)
        self._masks.setdefault(whole, []).append(flat)
        if whole == row:
            self.box(name, (min(xs), min(ys), max(xs), max(ys)), **facts)
        else:
            box = self._corners[4 * whole : 4 * whole + 4]
            xs, ys = xs + box[::2], ys + box[1::2]
            self._corners[4 * whole : 4 * whole + 4] = min(xs), min(ys), max(xs), max(ys)

    def patch(self, name: str, pixels: Any, left: int, top: int, **facts: Any) -> None:
        """A painted mask, as the pixels of the part of the image that holds it."""
        from detscore.formats.memory.mask_values import encode_bitmap

        width, height = map(int, self._sizes.get(self._image, (0, 0)))
        if not 0 < width * height <= MOST_PIXELS:
            raise ValueError("its image has no size, or is too large for a painted mask")
        rows, columns = np.nonzero(pixels)
        rows, columns = rows + top, columns + left
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        if not inside.any():
            self.left_out["empty mask"] += 1
            return
        rows, columns = rows[inside], columns[inside]
        bitmap = np.zeros((height, width), bool, order="F")
        bitmap[rows, columns] = True
        self._masks[len(self._corners) // 4] = encode_bitmap(bitmap)
        self.box(name, (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), **facts)

    def draft(self, shapes: Collection[str], *, predicted: bool) -> Draft:
        first, second = np.array(self._corners).reshape(-1, 2, 2).transpose(1, 0, 2)
        boxes = np.hstack([np.minimum(first, second), np.maximum(first, second)])
        kept = (boxes[:, 0] != boxes[:, 2]) & (boxes[:, 1] != boxes[:, 3])
        self.left_out += Counter({FLAT: len(kept) - int(kept.sum())})
        image, files, places, names, difficult, scores = (
            list(compress(self._records[at::6], kept.tolist())) for at in range(6)
        )
        source = LineSource(self.name, self.format, self.paths, np.array(files, np.int32), places)
        label = Labels.of(list(map(str.strip, names)))
        if "" in label.values:
            row = int((label.codes == label.values.index("")).argmax())
            raise self._invalid(source.describe(row), "it has no class")
        if not (is_finite := np.isfinite(boxes[kept])).all():
            raise self._invalid(source.describe(int(is_finite.argmin()) // 4), NOT_FINITE)
        sizes = np.full((len(self.images), 2), np.nan)
        sizes[[*self._sizes]] = np.reshape([*self._sizes.values()], (-1, 2))
        return Draft(
            source=source,
            image=Labels(np.array(image, np.int32), list(self.images)),
            label=label,
            shapes=self._shapes(boxes, kept, shapes),
            # Labels that a model drafted may still carry its scores.
            score=np.array(scores, np.float64) if predicted and None not in scores else None,
            difficult=np.array(difficult, bool),
            sizes=sizes,
            notes=[*self.notes, *self._left_out_notes()],
        )

    def _shapes(self, boxes_xyxy: Floats, kept: Bools, wanted: Collection[str]) -> dict[str, Any]:
        near, far = np.hsplit(boxes_xyxy[kept], 2)
        columns: dict[str, Any] = {"boxes_xywh": np.hstack([near, far - near])}
        if self._masks and {"masks", "corners"} & {*wanted}:
            from detscore.formats.memory.mask_values import masks_from_values

            outlines = enumerate(boxes_xyxy[:, [0, 1, 2, 1, 2, 3, 0, 3]].tolist())
            values = [self._masks.get(row) or [outline] for row, outline in outlines]
            masks = masks_from_values(list(compress(values, kept)))
            columns["masks"] = masks if "masks" in wanted else None
            columns["corners"] = quadrilaterals(masks) if "corners" in wanted else None
        return columns

    def _left_out_notes(self) -> Iterator[str]:
        if count := self.left_out.total():
            kinds = ", ".join(f"{count:,} {kind}" for kind, count in self.left_out.items())
            yield f"{counted(count, 'shape')} with no area left out of {self.name} ({kinds})."


def turned(points: Any, pivot: Sequence[float], degrees: float) -> Any:
    """Clockwise on the screen."""
    if not degrees:
        return points
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (np.array(points) - pivot) @ np.array([[cos, sin], [-sin, cos]]) + pivot


def turned_box(box_xyxy: Sequence[float], pivot: Sequence[float], degrees: float) -> Any:
    x1, y1, x2, y2 = box_xyxy
    return turned([(x1, y1), (x2, y1), (x2, y2), (x1, y2)], pivot, degrees)
