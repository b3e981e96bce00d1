"""Paints a scene in a flat style."""

from collections.abc import Iterable, Iterator
from random import Random

from PIL import Image, ImageColor, ImageDraw

from detscore.demo.figures import Part
from detscore.demo.geometry import capsule, disc, flat_xy, rectangle, stretched
from detscore.demo.scenes import FAR_KERB, HEIGHT, NEAR_KERB, SKYLINE, WIDTH, Scene

# Pillow does not antialias polygons, so pictures are drawn larger and then reduced.
_OVERSAMPLING = 2
_SKY = {"day": "#c4e5f6", "dusk": "#ffdcc0", "night": "#4d5c94"}
_LIGHT_RGB = {"day": (1, 1, 1), "dusk": (0.98, 0.86, 0.82), "night": (0.52, 0.56, 0.74)}
_GROUND_AND_WAY = {"street": ("#ddd8cd", "#8b919c"), "park": ("#a9d18a", "#e9dcb9")}
_WALLS = ("#e8c9b0", "#c9d3dd", "#e9dfc4", "#d8b7ae", "#b9c9c4")
_LEAVES = ("#6fae72", "#5c9e6c", "#86bb74")
_SUN, _LIT_WINDOW = "#fff6d6", "#f5d98b"


def paint(scene: Scene) -> Image.Image:
    return paint_parts((*_backdrop(scene), *_foreground(scene)), scene.time_of_day)


def paint_parts(parts: Iterable[Part], time_of_day: str = "day") -> Image.Image:
    picture = Image.new("RGB", (WIDTH * _OVERSAMPLING, HEIGHT * _OVERSAMPLING))
    draw = ImageDraw.Draw(picture)
    for colour, points in parts:
        light = _LIGHT_RGB["day" if colour in (_SUN, _LIT_WINDOW) else time_of_day]
        fill = tuple(int(c * k) for c, k in zip(ImageColor.getrgb(colour), light, strict=True))
        draw.polygon(flat_xy(points * _OVERSAMPLING), fill=fill)
    return picture.reduce(_OVERSAMPLING)


def _backdrop(scene: Scene) -> Iterator[Part]:
    # A generator of its own, so that a change of scenery never moves a label or a score.
    rng = Random(scene.image_id)
    yield _SKY[scene.time_of_day], rectangle(0, 0, WIDTH, SKYLINE)
    yield _SUN, disc(complex(rng.uniform(40, WIDTH - 40), rng.uniform(35, 70)), 22)
    for _ in range(0 if scene.time_of_day == "night" else 3):
        cloud = complex(rng.uniform(0, WIDTH), rng.uniform(30, 110))
        yield "#ffffff", capsule(cloud - 32, cloud + 32, 11)
        yield "#ffffff", capsule(cloud - 12 - 10j, cloud + 6 - 10j, 14)
    yield from _buildings(scene, rng) if scene.setting == "street" else _woods(rng)
    ground, way = _GROUND_AND_WAY[scene.setting]
    yield ground, rectangle(0, SKYLINE, WIDTH, HEIGHT - SKYLINE)
    yield way, rectangle(0, FAR_KERB, WIDTH, NEAR_KERB - FAR_KERB)
    if scene.setting == "street":
        yield "#c3bdb0", rectangle(0, NEAR_KERB, WIDTH, 7)
        for x in range(-rng.randrange(50), WIDTH, 100):
            yield "#eeeae0", rectangle(x, FAR_KERB + 44, 50, 4)


def _buildings(scene: Scene, rng: Random) -> Iterator[Part]:
    panes = ("#f4f7f8", _LIT_WINDOW if scene.time_of_day == "night" else "#a9bfd0")
    left = -rng.randrange(40)
    while left < WIDTH:
        width, top = 22 * rng.randint(3, 5) + 12, SKYLINE - 30 * rng.randint(2, 5) - 20
        yield rng.choice(_WALLS), rectangle(left, top, width, SKYLINE - top)
        for x in range(left + 12, left + width - 12, 22):
            for y in range(top + 14, SKYLINE - 30, 30):
                yield rng.choice(panes), rectangle(x, y, 11, 16)
        left += width + rng.choice((0, 0, 14))


def _woods(rng: Random) -> Iterator[Part]:
    for colour in ("#b4d6b4", "#9cc79c"):
        hill = disc(complex(rng.uniform(0, WIDTH), SKYLINE), rng.uniform(60, 110))
        yield colour, stretched(hill, 4, 1)
    for x in range(20, WIDTH, 75):
        crown = complex(x + rng.uniform(-25, 25), SKYLINE - rng.uniform(45, 80))
        yield "#8a6a4f", rectangle(crown.real - 4, crown.imag, 8, SKYLINE - crown.imag)
        leaves = rng.choice(_LEAVES)
        for offset in (-15, 15, -20j):
            yield leaves, disc(crown + offset, rng.uniform(20, 26))


def _foreground(scene: Scene) -> Iterator[Part]:
    for figure in scene.crowd + scene.figures:
        yield from figure.parts
