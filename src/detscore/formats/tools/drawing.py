"""Gathers the shapes that a labelling tool exported."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from detscore.formats.building import Draft
from detscore.formats.joining.labels import Labels
from detscore.formats.memory.boxes import as_xywh
from detscore.formats.memory.mask_values import encode_bitmap, masks_from_values
from detscore.formats.outlines import quadrilaterals
from detscore.tables.errors import InputError, counted
from detscore.tables.sources import LineSource

ELLIPSE_VERTICES = 64
MOST_PIXELS = 1 << 30


@dataclass
class _Object:
    image: int
    file: int
    place: str
    name: str
    box_xyxy: Sequence[float]
    mask: Any
    """Polygons, or run lengths."""
    is_box: bool
    difficult: bool
    score: float | None


class Drawing:
    """A reader calls `image`, and then for each shape enters `record` and draws it."""

    def __init__(self, name: str, format: str, paths: list[str]) -> None:
        self.name, self.format, self.paths = name, format, paths
        self.images: dict[str, int] = {}
        self.sizes: list[tuple[float, float]] = []
        self.objects: list[_Object] = []
        self.left_out: Counter[str] = Counter()
        self.notes: list[str] = []
        self._groups: dict[Hashable, _Object] = {}
        self._image = self._file = 0
        self._place = ""

    @contextmanager
    def record(self, file: int, place: object) -> Iterator[None]:
        """Whatever is amiss in the record, the message names it."""
        self._file, self._place = file, str(place)
        try:
            yield
        except InputError:
            raise
        except (
            AttributeError,
            LookupError,
            OSError,
            OverflowError,
            TypeError,
            ValueError,
        ) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            if isinstance(error, AttributeError | TypeError):
                cause = "a value is of the wrong kind, such as text or null for a number"
            raise InputError(
                f"{self.paths[file]}:{place} is not valid {self.format}: {cause}."
            ) from None

    def image(self, name: str, width: Any = None, height: Any = None) -> None:
        self._image = self.images.setdefault(name, len(self.images))
        if self._image == len(self.sizes):
            self.sizes.append((math.nan, math.nan))
        if width and height:
            self.sizes[self._image] = float(width), float(height)

    def rectangle(
        self, name: str, box_xyxy: Sequence[float], degrees: float = 0, **facts: Any
    ) -> None:
        """Turned clockwise about its centre. It may have been drawn from any corner."""
        x1, y1, x2, y2 = box_xyxy
        points = turned(
            [(x1, y1), (x2, y1), (x2, y2), (x1, y2)], ((x1 + x2) / 2, (y1 + y2) / 2), degrees
        )
        self.polygon(name, points, is_box=not degrees, **facts)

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

    def polygon(
        self, name: str, points: Any, *, is_box: bool = False, group: Hashable = None, **facts: Any
    ) -> None:
        """Polygons of one class and `group` are the parts of one object."""
        flat = [float(number) for x, y in points for number in (x, y)]
        if not all(map(math.isfinite, flat)):
            raise ValueError("a coordinate is not a finite number")
        xs, ys = flat[::2], flat[1::2]
        if len(xs) < 3 or min(xs) == max(xs) or min(ys) == max(ys):
            self.left_out["flat shape"] += 1
            return
        key = (self._image, name, group)
        if group is not None and not is_box and (whole := self._groups.get(key)):
            whole.mask.append(flat)
            xs, ys = [*xs, *whole.box_xyxy[::2]], [*ys, *whole.box_xyxy[1::2]]
            whole.box_xyxy = min(xs), min(ys), max(xs), max(ys)
            return
        self._add(name, (min(xs), min(ys), max(xs), max(ys)), [flat], is_box, **facts)
        if group is not None and not is_box:
            self._groups[key] = self.objects[-1]

    def patch(
        self, name: str, pixels: Any, left: int, top: int, group: Hashable = None, **facts: Any
    ) -> None:
        """A painted mask, as the pixels of the part of the image that holds it."""
        width, height = map(int, self.sizes[self._image])
        if width * height > MOST_PIXELS:
            raise ValueError("its image is too large for a painted mask")
        rows, columns = np.nonzero(pixels)
        rows, columns = rows + top, columns + left
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        if not inside.any():
            self.left_out["empty mask"] += 1
            return
        rows, columns = rows[inside], columns[inside]
        bitmap = np.zeros((height, width), bool, order="F")
        bitmap[rows, columns] = True
        box = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        self._add(name, box, encode_bitmap(bitmap), False, **facts)

    def _add(
        self,
        name: str,
        box: Sequence[float],
        mask: Any,
        is_box: bool,
        difficult: bool = False,
        score: Any = None,
    ) -> None:
        if name is None or not str(name).strip():
            raise ValueError("it has no class")
        score = None if score is None else float(score)
        self.objects.append(
            _Object(
                self._image,
                self._file,
                self._place,
                str(name).strip(),
                box,
                mask,
                is_box,
                difficult,
                score,
            )
        )

    def draft(self, shapes: Collection[str], *, predicted: bool) -> Draft:
        objects = self.objects
        boxes = np.array([each.box_xyxy for each in objects], np.float64).reshape(-1, 4)
        columns: dict[str, Any] = {"boxes_xywh": as_xywh(boxes, "xyxy", self.name)}
        if not all(each.is_box for each in objects) and {"masks", "corners"} & {*shapes}:
            masks = masks_from_values([each.mask for each in objects])
            columns["masks"] = masks if "masks" in shapes else None
            columns["corners"] = quadrilaterals(masks) if "corners" in shapes else None
        scores = [each.score for each in objects]
        if self.left_out:
            kinds = ", ".join(f"{count:,} {kind}" for kind, count in self.left_out.items())
            self.notes.append(
                f"{counted(self.left_out.total(), 'shape')} with no area left out of "
                f"{self.name} ({kinds})."
            )
        files = np.array([each.file for each in objects], np.int32)
        return Draft(
            source=LineSource(
                self.name, self.format, self.paths, files, [each.place for each in objects]
            ),
            image=Labels(np.array([each.image for each in objects], np.int32), list(self.images)),
            label=Labels.of([each.name for each in objects]),
            shapes=columns,
            # Labels that a model drafted may still carry its scores.
            score=np.array(scores, np.float64) if predicted and None not in scores else None,
            difficult=np.array([each.difficult for each in objects], bool),
            sizes=np.array(self.sizes).reshape(-1, 2),
            notes=self.notes,
        )


def turned(points: Any, pivot: Sequence[float], degrees: float) -> Any:
    """Clockwise on the screen."""
    if not degrees:
        return points
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (np.array(points) - pivot) @ np.array([[cos, sin], [-sin, cos]]) + pivot
