"""Plane geometry. A point is the complex number x + yj, so moving and scaling are arithmetic."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Points = NDArray[np.complex128]

_CIRCLE = np.exp(2j * np.pi * np.arange(32) / 32)
_TRACING_PIXELS = 120


def polygon(*corners: complex) -> Points:
    return np.array(corners, dtype=np.complex128)


def rectangle(x: float, y: float, width: float, height: float) -> Points:
    return polygon(0, width, width + height * 1j, height * 1j) + complex(x, y)


def disc(centre: complex, radius: float) -> Points:
    return polygon(centre) + _CIRCLE * radius


def capsule(start: complex, end: complex, radius: float) -> Points:
    """A thick line with round ends."""
    cap = _CIRCLE[:17] * -1j * radius * (end - start) / abs(end - start)
    return np.concatenate([end + cap, start - cap])


def flat_xy(points: Points) -> list[float]:
    """x0, y0, x1, y1, ..., as Pillow and COCO take them."""
    coordinates: list[float] = points.view(np.float64).round(1).tolist()
    return coordinates


def box_xywh(points: Points) -> list[float]:
    left, top = points.real.min(), points.imag.min()
    return flat_xy(polygon(complex(left, top), complex(np.ptp(points.real), np.ptp(points.imag))))


def area(outline: Points) -> float:
    return abs(float((outline.conj() * np.roll(outline, -1)).imag.sum())) / 2


def contains(outline: Points, points: Points) -> NDArray[np.bool_]:
    """Which of the points the outline winds around."""
    rays = outline - points[:, None]
    winding: NDArray[np.float64] = np.angle(rays.conj() * np.roll(rays, -1, axis=1)).sum(axis=1)
    return np.abs(winding) > np.pi


def stretched(points: Points, x_factor: float, y_factor: float) -> Points:
    """Scaled about the centre of their box."""
    x, y, width, height = box_xywh(points)
    offsets = points - complex(x + width / 2, y + height / 2)
    return points + offsets.real * (x_factor - 1) + 1j * offsets.imag * (y_factor - 1)


def rasterise(polygons: Sequence[Points], width: int, height: int) -> NDArray[np.uint8]:
    mask = Image.new("L", (width, height))
    draw = ImageDraw.Draw(mask)
    for points in polygons:
        draw.polygon(flat_xy(points), fill=1)
    return np.asarray(mask)


def silhouette(polygons: Sequence[Points]) -> Points:
    """One outline around overlapping polygons, so that a drawn mask shows no inner seams."""
    x, y, width, height = box_xywh(np.concatenate(polygons) * 100)
    pixel = max(width, height) / 100 / _TRACING_PIXELS
    # An empty margin keeps the walk below inside the grid.
    origin, side = complex(x, y) / 100 - (2 + 2j) * pixel, _TRACING_PIXELS + 5
    filled = rasterise([(points - origin) / pixel for points in polygons], side, side).tobytes()
    # Turning left on filled pixels and right on empty ones follows the boundary.
    start = filled.index(1)
    steps, heading, cell, boundary = (1, side, -1, -side), 3, start - side, [start]
    while (cell, heading) != (start, 0):
        if filled[cell] and cell != boundary[-1]:
            boundary.append(cell)
        heading = (heading + (-1 if filled[cell] else 1)) % 4
        cell += steps[heading]
    path = [complex(cell % side + 0.5, cell // side + 0.5) for cell in boundary]
    return polygon(*_simplified(path)) * pixel + origin


def _simplified(path: list[complex]) -> list[complex]:
    """Douglas-Peucker to within a pixel. Leaves out the last point, where the next piece starts."""
    first, chord = path[0], path[-1] - path[0]
    offsets = [abs(((p - first) / chord).imag * chord) if chord else abs(p - first) for p in path]
    farthest = offsets.index(max(offsets))
    if offsets[farthest] <= 1:
        return [first]
    return _simplified(path[: farthest + 1]) + _simplified(path[farthest:])
