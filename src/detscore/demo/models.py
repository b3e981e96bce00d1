"""Simulated models: they see the true scene and report it, with faults, as COCO results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from math import sqrt
from random import Random

from detscore.demo.figures import CLASSES, CONFUSABLE, Figure, random_figure
from detscore.demo.geometry import Points, area, box_xywh, polygon, stretched
from detscore.demo.labels import Record, keypoint_triples, located, outlined
from detscore.demo.scenes import HEIGHT, SKYLINE, WIDTH, Scene, clipped

_DARKNESS = {"day": 1.0, "dusk": 1.25, "night": 1.8}


@dataclass(frozen=True)
class Model:
    """Each rate is for a large object by day, and grows as objects get smaller or darker."""

    box_error: float  # Standard deviation, as a share of the object's width or height.
    joint_error: float  # Standard deviation, as a share of the person's height.
    miss_rate: float
    confusion_rate: float
    duplicate_rate: float
    most_false_alarms: int  # Per image.


BETTER = Model(0.019, 0.011, 0.03, 0.06, 0.08, 10)
WORSE = Model(0.033, 0.016, 0.065, 0.14, 0.16, 14)


@dataclass(frozen=True)
class _Sighting:
    figure: Figure
    difficulty: float  # About 1 for a large object by day.
    score: float


def predict_objects(scenes: list[Scene], model: Model, rng: Random) -> list[Record]:
    """Boxes and polygons of every class."""
    results = []
    for scene in scenes:
        for seen in _sightings(scene, model, rng):
            name = seen.figure.name
            if name in CONFUSABLE and rng.random() < model.confusion_rate * seen.difficulty:
                name, seen = CONFUSABLE[name], replace(seen, score=seen.score * 0.75)
            outline = _loosened(seen.figure.outline, model.box_error * seen.difficulty, rng)
            results.append(outlined(scene, name, outline) | {"score": round(seen.score, 4)})
    return results


def predict_poses(scenes: list[Scene], model: Model, rng: Random) -> list[Record]:
    """Boxes and keypoints of the people."""
    results = []
    for scene in scenes:
        for seen in _sightings(scene, model, rng):
            if seen.figure.name != "person":
                continue
            outline, joints = seen.figure.outline, seen.figure.keypoints
            error = model.joint_error * seen.difficulty * box_xywh(outline)[3]
            joints = joints + polygon(*(_offset(error, error, rng) for _ in joints))
            outline = _loosened(outline, model.box_error * seen.difficulty, rng)
            keypoints = keypoint_triples(clipped(joints), [1] * len(joints))
            record = located(scene, "person", outline)
            results.append(record | {"keypoints": keypoints, "score": round(seen.score, 4)})
    return results


def _sightings(scene: Scene, model: Model, rng: Random) -> Iterator[_Sighting]:
    darkness = _DARKNESS[scene.time_of_day]
    for figure in scene.figures + scene.crowd[::4]:
        difficulty = darkness * (0.8 + 22 / sqrt(area(figure.outline)))
        if rng.random() < model.miss_rate * difficulty**2 / 2:
            continue
        score = 0.01 + 0.98 * rng.betavariate(9, difficulty**2 * (0.7 + 10 * model.miss_rate))
        yield _Sighting(figure, difficulty, score)
        if rng.random() < model.duplicate_rate * difficulty:
            yield _Sighting(figure, difficulty * 2, max(0.01, score * rng.uniform(0.1, 0.9)))
    for _ in range(int(rng.uniform(0.2, 1) * model.most_false_alarms * darkness)):
        # Nearly all false alarms score low, but a few outrank real objects.
        yield _Sighting(_phantom(rng), darkness, 0.01 * 75 ** (rng.random() ** 2))


def _phantom(rng: Random) -> Figure:
    figure = _typical_figure(rng.choice(("person", "person", "car", *CLASSES)))
    foot = complex(rng.uniform(60, WIDTH - 60), rng.uniform(SKYLINE - 40, HEIGHT - 10))
    return figure.placed(foot, rng.uniform(18, 55), mirrored=False)


@cache
def _typical_figure(name: str) -> Figure:
    # Tracing a new outline for every false alarm would be slow, and nobody sees its colours.
    return replace(random_figure(name, Random(0)), parts=[])


def _loosened(outline: Points, error: float, rng: Random) -> Points:
    _, _, width, height = box_xywh(outline)
    resized = stretched(outline, rng.lognormvariate(0, 2 * error), rng.lognormvariate(0, 2 * error))
    return clipped(resized + _offset(error * width, error * height, rng))


def _offset(x_error: float, y_error: float, rng: Random) -> complex:
    return complex(rng.gauss(0, x_error), rng.gauss(0, y_error))
