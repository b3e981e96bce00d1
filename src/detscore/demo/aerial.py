"""A harbour seen from above, with oriented boxes in DOTA's files."""

from cmath import rect
from collections.abc import Iterator
from math import pi
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from detscore.demo.figures import BRIGHT, GLASS, WHITE, Part
from detscore.demo.geometry import Points, flat_xy, polygon, rectangle
from detscore.demo.models import Model
from detscore.demo.scenes import HEIGHT, WIDTH

# Length and width in pixels.
SIZES = {"small-vehicle": (34, 16), "large-vehicle": (62, 19), "ship": (88, 28)}
_CONFUSABLE = {"small-vehicle": "large-vehicle", "large-vehicle": "small-vehicle"}
_VIEW_COUNT = 20
_CENTRE = complex(WIDTH, HEIGHT) / 2


class Craft(NamedTuple):
    name: str
    colour: str
    centre: complex
    angle: float
    length: float
    width: float

    def placed(self, points: Points) -> Points:
        """From the square of side 1 around the origin, with the front to the right."""
        scaled = points.real * self.length + 1j * points.imag * self.width
        return np.asarray(scaled * rect(1, self.angle) + self.centre, complex)

    @property
    def corners(self) -> Points:
        return self.placed(rectangle(-0.5, -0.5, 1, 1))


class View(NamedTuple):
    name: str
    shore_angle: float
    crafts: list[Craft]


def compose_views(rng: Random) -> list[View]:
    return [_view(f"P{number:04}", rng) for number in range(1, _VIEW_COUNT + 1)]


def view_parts(view: View) -> Iterator[Part]:
    for colour, top, depth in (("#3f7f9f", 0, 500), ("#8b919c", -500, 500), ("#d8d2c4", -8, 16)):
        yield colour, rectangle(-500, top, 1000, depth) * rect(1, view.shore_angle) + _CENTRE
    for craft in view.crafts:
        yield from ((colour, craft.placed(points)) for colour, points in _top_view(craft))


def write_labels(views: list[View], folder: Path) -> Path:
    lines = {
        view.name: [f"{_spelled(craft)} {craft.name} 0" for craft in view.crafts] for view in views
    }
    return _written(lines, folder)


def write_predictions(views: list[View], model: Model, rng: Random, folder: Path) -> Path:
    lines: dict[str, list[str]] = {f"Task1_{name}": [] for name in SIZES}
    for view in views:
        for craft, score in _sightings(view, model, rng):
            lines[f"Task1_{craft.name}"].append(f"{view.name} {score:.4f} {_spelled(craft)}")
    return _written(lines, folder)


def _view(name: str, rng: Random) -> View:
    """Vehicles park in rows along the shore, and ships moor across it."""
    shore = rng.uniform(-pi, pi)
    rows = (("small-vehicle", -45, 25), ("large-vehicle", -125, 32), ("ship", 66, 48))
    crafts = []
    for kind, offshore, spacing in rows:
        slant = rng.uniform(-0.4, 0.4)
        for along in range(-360, 360, spacing):
            centre = complex(along, offshore + rng.uniform(-4, 4)) * rect(1, shore) + _CENTRE
            craft = _craft(kind, centre, shore + pi / 2 + slant + rng.gauss(0, 0.04), rng)
            x, y = craft.corners.real, craft.corners.imag
            if rng.random() < 0.3 and ((x > 0) & (x < WIDTH) & (y > 0) & (y < HEIGHT)).all():
                crafts.append(craft)
    return View(name, shore, crafts)


def _craft(name: str, centre: complex, angle: float, rng: Random) -> Craft:
    length, width = (side * rng.uniform(0.88, 1.1) for side in SIZES[name])
    return Craft(name, rng.choice(BRIGHT), centre, angle, length, width)


def _top_view(craft: Craft) -> list[Part]:
    if craft.name == "ship":
        hull = polygon(-0.5 - 0.4j, 0.1 - 0.5j, 0.35 - 0.33j, 0.5)
        hull = np.concatenate([hull, hull[-2::-1].conj()])
        return [(WHITE, hull), (craft.colour, rectangle(-0.3, -0.27, 0.4, 0.54))]
    body = (craft.colour, rectangle(-0.5, -0.5, 1, 1))
    if craft.name == "large-vehicle":
        return [
            body,
            (WHITE, rectangle(-0.5, -0.5, 0.74, 1)),
            (GLASS, rectangle(0.37, -0.4, 0.07, 0.8)),
        ]
    return [body, *((GLASS, rectangle(x, -0.38, 0.13, 0.76)) for x in (-0.36, 0.12))]


def _sightings(view: View, model: Model, rng: Random) -> Iterator[tuple[Craft, float]]:
    error = 1.6 * model.box_error
    for craft in view.crafts:
        if rng.random() < 2 * model.miss_rate:
            continue
        confused = rng.random() < model.confusion_rate
        seen = craft._replace(
            name=_CONFUSABLE.get(craft.name, craft.name) if confused else craft.name,
            centre=craft.centre + complex(rng.gauss(0, error), rng.gauss(0, error)) * craft.width,
            angle=craft.angle + rng.gauss(0, 2 * error),
            length=craft.length * rng.lognormvariate(0, 2 * error),
        )
        yield seen, rng.betavariate(9, 2) * (0.75 if confused else 1)
    for _ in range(rng.randrange(model.most_false_alarms // 2)):
        centre = complex(rng.uniform(50, WIDTH - 50), rng.uniform(50, HEIGHT - 50))
        yield (
            _craft(rng.choice(list(SIZES)), centre, rng.uniform(-pi, pi), rng),
            rng.betavariate(1, 3),
        )


def _spelled(craft: Craft) -> str:
    return " ".join(map(str, flat_xy(craft.corners)))


def _written(lines: dict[str, list[str]], folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for stem, own in lines.items():
        (folder / f"{stem}.txt").write_bytes("".join(f"{line}\n" for line in own).encode())
    return folder
