"""What each class looks like: flat polygons in metres, standing at the origin, with y downward."""

from cmath import rect
from dataclasses import dataclass
from functools import cache
from math import pi
from random import Random

from detscore.demo.geometry import Points, capsule, disc, polygon, rectangle, silhouette

Part = tuple[str, Points]  # A colour and the polygon that it fills.

CLASSES = ("person", "car", "van", "dog", "traffic cone", "bench")
CONFUSABLE = {"car": "van", "van": "car"}

_DARK, GLASS, _LAMP, WHITE = "#2b2f3a", "#d5ecf5", "#ffe9a3", "#f7f4ec"
BRIGHT = ("#e4572e", "#2e86ab", "#f2b134", "#2a9d8f", "#8e6bbf", "#e56b8c", "#3d5aa9")
_SKIN = ("#f5cfae", "#e0ac80", "#b57b52", "#86573a")
_HAIR = ("#2f2420", "#5c3a21", "#b9823a", "#8d8d94")
_TROUSERS = ("#2f3e5c", "#4a4e57", "#6b4f3a", "#35607a")
_COLOURS = {
    "car": BRIGHT,
    "van": BRIGHT,
    "dog": ("#c68a4c", "#7a5236", "#54494a"),
    "traffic cone": ("#f4772e",),
    "bench": ("#a8683c", "#8a5533"),
}


@dataclass(frozen=True)
class Figure:
    name: str
    parts: list[Part]
    outline: Points
    keypoints: Points  # COCO's 17 for a person, otherwise empty.

    def placed(self, foot: complex, pixels_per_metre: float, *, mirrored: bool) -> "Figure":
        def place(points: Points) -> Points:
            return (-points.conj() if mirrored else points) * pixels_per_metre + foot

        parts = [(colour, place(points)) for colour, points in self.parts]
        return Figure(self.name, parts, place(self.outline), place(self.keypoints))


def random_figure(name: str, rng: Random) -> Figure:
    return _person(rng) if name == "person" else _rigid_figure(name, rng.choice(_COLOURS[name]))


def _figure(name: str, parts: list[Part], *keypoints: complex) -> Figure:
    return Figure(name, parts, silhouette([points for _, points in parts]), polygon(*keypoints))


def _person(rng: Random) -> Figure:
    """Faces the viewer, so the person's left side is on the right of the picture."""
    skin, hair, shirt, trousers = map(rng.choice, (_SKIN, _HAIR, BRIGHT, _TROUSERS))
    head = complex(rng.uniform(-0.02, 0.02), -1.57)
    parts = [(skin, capsule(head, -1.35j, 0.05))]
    joints_by_side = []
    for side in (1, -1):
        waving = rng.random() < 0.2
        # Angles are in radians from straight down, and positive away from the body.
        upper_arm = rng.uniform(0.9, 1.7) if waving else rng.uniform(0.15, 0.6)
        forearm = upper_arm + (rng.uniform(0.8, 1.4) if waving else rng.uniform(-0.7, 0.3))
        thigh = rng.uniform(0.02, 0.3)
        shoulder, hip = 0.17 * side - 1.32j, 0.09 * side - 0.85j
        elbow = shoulder + rect(0.28, pi / 2 - side * upper_arm)
        wrist = elbow + rect(0.26, pi / 2 - side * forearm)
        knee = hip + rect(0.4, pi / 2 - side * thigh)
        ankle = knee + rect(0.39, pi / 2 - side * (thigh - rng.uniform(0, 0.25)))
        eye, ear = head + 0.05 * side - 0.005j, head + 0.125 * side + 0.015j
        joints_by_side.append((eye, ear, shoulder, elbow, wrist, hip, knee, ankle))
        parts += [
            (trousers, capsule(hip, knee, 0.088)),
            (trousers, capsule(knee, ankle, 0.07)),
            (_DARK, capsule(ankle + 0.04j, ankle + 0.08 * side + 0.04j, 0.052)),
            (skin, capsule(elbow, wrist, 0.048)),
            (shirt, capsule(shoulder, elbow, 0.06)),
        ]
    parts += [
        (shirt, polygon(-0.18 - 1.38j, 0.18 - 1.38j, 0.18 - 0.84j, -0.18 - 0.84j)),
        (hair, disc(head - 0.03j, 0.145)),
        (skin, disc(head + 0.025j, 0.122)),
        *((_DARK, disc(joints[0], 0.014)) for joints in joints_by_side),
    ]
    left_then_right = [joint for pair in zip(*joints_by_side, strict=True) for joint in pair]
    return _figure("person", parts, head + 0.04j, *left_then_right)


def _vehicle(colour: str, cabin: Points, *windows: Points) -> list[Part]:
    return [
        (colour, cabin),
        (colour, capsule(-1.2 - 0.52j, 1.2 - 0.52j, 0.3)),
        *((GLASS, window) for window in windows),
        (_LAMP, disc(1.38 - 0.6j, 0.07)),
        *((_DARK, disc(x - 0.28j, 0.28)) for x in (-0.85, 0.85)),
        *((WHITE, disc(x - 0.28j, 0.12)) for x in (-0.85, 0.85)),
    ]


@cache
def _rigid_figure(name: str, colour: str) -> Figure:
    parts_by_name = {
        "car": _vehicle(
            colour,
            polygon(-1.25 - 0.75j, -0.8 - 1.3j, 0.35 - 1.3j, 0.9 - 0.75j),
            polygon(-1.03 - 0.85j, -0.74 - 1.21j, -0.27 - 1.21j, -0.27 - 0.85j),
            polygon(-0.18 - 0.85j, -0.18 - 1.21j, 0.3 - 1.21j, 0.66 - 0.85j),
        ),
        "van": _vehicle(
            colour,
            polygon(-1.5 - 0.3j, -1.5 - 1.5j, -1.4 - 1.6j, 0.8 - 1.6j, 1.35 - 0.75j),
            polygon(0.25 - 0.95j, 0.25 - 1.47j, 0.74 - 1.47j, 1.08 - 0.95j),
            rectangle(-0.6, -1.47, 0.72, 0.52),
        ),
        "dog": [
            *((colour, capsule(x - 0.4j, x * 1.2 - 0.04j, 0.04)) for x in (-0.25, -0.15, 0.1, 0.2)),
            (colour, capsule(-0.2 - 0.4j, 0.16 - 0.4j, 0.125)),
            (colour, capsule(-0.28 - 0.46j, -0.42 - 0.64j, 0.03)),
            (colour, capsule(0.18 - 0.44j, 0.29 - 0.62j, 0.1)),
            (colour, capsule(0.3 - 0.61j, 0.45 - 0.59j, 0.055)),
            (_HAIR[1], capsule(0.24 - 0.68j, 0.2 - 0.57j, 0.04)),
            (_DARK, disc(0.33 - 0.65j, 0.015)),
            (_DARK, disc(0.49 - 0.61j, 0.025)),
        ],
        "traffic cone": [
            (colour, polygon(-0.19 - 0.04j, -0.04 - 0.66j, 0.04 - 0.66j, 0.19 - 0.04j)),
            (WHITE, polygon(-0.132 - 0.28j, -0.096 - 0.43j, 0.096 - 0.43j, 0.132 - 0.28j)),
            (colour, rectangle(-0.26, -0.06, 0.52, 0.06)),
        ],
        "bench": [
            *((_DARK, rectangle(x, -0.85, 0.07, 0.85)) for x in (-0.57, 0.5)),
            *((colour, rectangle(-0.66, y, 1.32, 0.12)) for y in (-0.83, -0.68, -0.53)),
            (colour, capsule(-0.7 - 0.35j, 0.7 - 0.35j, 0.045)),
        ],
    }
    return _figure(name, parts_by_name[name])
