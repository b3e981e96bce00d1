"""What stands where in each picture."""

from dataclasses import dataclass
from random import Random

import numpy as np

from detscore.demo.figures import CLASSES, CONFUSABLE, Figure, random_figure
from detscore.demo.geometry import Points, contains

WIDTH, HEIGHT = 640, 480
# Rows of the picture: where the ground begins, and the edges of the road or path across it.
SKYLINE, FAR_KERB, NEAR_KERB = 228, 268, 380

_HORIZON = 208
_SCENE_COUNT = 60
_EMPTY_IMAGES, _CROWDED_IMAGES = (17, 44), (9, 31)
_CLASS_WEIGHTS = {"street": (9, 12, 5, 1.5, 2, 0.5), "park": (10, 0, 0, 3, 0.5, 1.5)}
_MOST_HIDDEN = 0.15  # Share of an outline's corners that may lie inside one other figure.


@dataclass(frozen=True)
class Scene:
    image_id: int
    setting: str
    time_of_day: str
    figures: list[Figure]  # From far to near.
    crowd: list[Figure]  # People who share one crowd label.

    @property
    def file_name(self) -> str:
        return f"{self.image_id:03}.jpg"


def compose_scenes(rng: Random) -> list[Scene]:
    return [_scene(image_id, rng) for image_id in range(1, _SCENE_COUNT + 1)]


def clipped(points: Points) -> Points:
    """Moved onto the picture's edge wherever they lie beyond it."""
    return np.asarray(points.real.clip(0, WIDTH) + 1j * points.imag.clip(0, HEIGHT), complex)


def _scene(image_id: int, rng: Random) -> Scene:
    setting = "park" if image_id % 3 == 0 else "street"
    time_of_day = ("day", "dusk", "day", "night")[(image_id - 1) % 4]
    crowd = _crowd(rng) if image_id in _CROWDED_IMAGES else []
    count = 0 if image_id in _EMPTY_IMAGES else rng.randint(4, 12)
    figures: list[Figure] = []
    for name in rng.choices(CLASSES, _CLASS_WEIGHTS[setting], k=count):
        figure = random_figure(name, rng)
        for _attempt in range(6):
            placed = _stand(figure, rng.uniform(0, WIDTH), _ground_row(name, setting, rng), rng)
            if _fits(placed.outline, [other.outline for other in figures + crowd]):
                figures.append(placed)
                break
    figures.sort(key=lambda figure: float(figure.outline.imag.max()))
    return Scene(image_id, setting, time_of_day, figures, crowd)


def _crowd(rng: Random) -> list[Figure]:
    left = rng.uniform(40, WIDTH - 200)
    return [
        _stand(random_figure("person", rng), left + rng.uniform(0, 130), row, rng)
        for row in range(FAR_KERB - 24, FAR_KERB - 4)
    ]


def _ground_row(name: str, setting: str, rng: Random) -> float:
    if name in CONFUSABLE:
        return rng.triangular(FAR_KERB + 6, NEAR_KERB - 6, FAR_KERB + 6)
    if setting == "park" or name == "traffic cone":
        return rng.uniform(SKYLINE + 20, HEIGHT - 6)
    if rng.random() < 0.4:
        return rng.uniform(SKYLINE + 14, FAR_KERB - 4)
    return rng.uniform(NEAR_KERB + 12, HEIGHT - 6)


def _stand(figure: Figure, x: float, y: float, rng: Random) -> Figure:
    pixels_per_metre = (y - _HORIZON) * rng.uniform(0.46, 0.56)
    # Mirroring a person would swap the left and right keypoints.
    mirrored = figure.name != "person" and rng.random() < 0.5
    return figure.placed(complex(x, y), pixels_per_metre, mirrored=mirrored)


def _fits(outline: Points, others: list[Points]) -> bool:
    """Labels cover hidden parts too, so each figure has to stay mostly in view."""
    left, right = outline.real.min(), outline.real.max()
    neighbours = [other for other in others if left < other.real.max() and other.real.min() < right]
    return bool(left >= 0 and right <= WIDTH) and all(
        max(np.mean(contains(outline, other)), np.mean(contains(other, outline))) < _MOST_HIDDEN
        for other in neighbours
    )
