"""Everything that makes one benchmark's number differ from another's."""

from dataclasses import dataclass, fields
from math import inf
from typing import Literal, NamedTuple, TypeAlias, get_args, get_origin

from detscore.protocols.thresholds import COCO_THRESHOLDS, checked_thresholds
from detscore.tables.errors import InputError, listed, quoted

Interpolation: TypeAlias = Literal[
    "101-point", "11-point", "all-point", "trapezoid-drop", "trapezoid-slope"
]

MAX_SIZE_RANGES = 32


class SizeRange(NamedTuple):
    """Areas in square pixels, both ends included."""

    name: str
    smallest: float
    largest: float


class ClassGroup(NamedTuple):
    """The classes whose `attribute` has this value."""

    name: str
    attribute: str
    value: str


class ImageGroup(NamedTuple):
    """The images whose `attribute` is at least `start` and below `stop`."""

    name: str
    attribute: str
    start: float
    stop: float


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """A rule for scoring. Any combination of fields runs.

    >>> from dataclasses import replace
    >>> from detscore import PROTOCOLS
    >>> replace(PROTOCOLS["coco"], matching="best-any", max_dets=300).max_dets
    300
    """

    name: str

    iou_thresholds: tuple[float, ...] = COCO_THRESHOLDS
    strict: bool = False
    """Whether an overlap must exceed the threshold, and not only reach it."""
    extra_pixel: bool = False
    """Whether boxes include both end pixels, which adds 1 to every width and height."""
    arithmetic: Literal["float64", "float32"] = "float64"
    """The width of overlaps and thresholds. "float32" also adds 1e-7 to the union of boxes."""
    oriented_overlap: Literal["polygon", "probiou"] = "polygon"
    sigmas: tuple[float, ...] | None = None
    """For keypoints. None takes each category's own, or those of the skeleton that it has."""
    unknown_skeletons: Literal["refuse", "uniform"] = "refuse"
    """Without sigmas, "uniform" takes COCO's for 17 flagged points, and else 1/K for each of K."""
    pose_area: Literal["stated", "box"] = "stated"
    """The scale of a pose: its label's `area` where there is one, or always 0.53 of its box."""
    blank_poses: Literal["absorb-one", "miss"] = "absorb-one"
    """An object with no labelled keypoint absorbs one prediction, or can only be missed."""

    matching: Literal["best-free", "best-any"] = "best-free"
    """A prediction takes the best object that is still free, or looks at its best one only."""
    equal_overlaps: Literal["first", "last"] = "last"
    crowds: Literal["absorb", "count", "drop", "group"] = "absorb"
    """A crowd absorbs predictions, is an object like any other, is left out, or is one object
    that any prediction inside it finds."""
    difficult: Literal["absorb-one", "compete", "count"] = "absorb-one"
    """A difficult object absorbs one prediction that nothing else takes, absorbs all that
    overlap it best, or is an object like any other."""
    repeated_labels: Literal["keep", "drop"] = "keep"
    honours_ignore: bool = False
    federated: bool = False
    """Whether a false positive counts only where its class was looked for in the image."""
    drops_empty: bool = False
    """Whether shapes with no area, and predicted poses with no flagged point, are left out."""
    drops_flat: bool = False
    """Whether predictions whose box has no width or no height are left out."""
    score_floor: float = -inf
    """Predictions that score this or less are left out."""

    max_dets: int | None = None
    cap_scope: Literal["image and class", "image"] = "image and class"
    lifts_cap: bool = False
    """Whether the cap gives way where it would keep a perfect model from scoring 1."""
    lifted_cap: Literal["none", "most objects"] = "none"

    interpolation: Interpolation = "101-point"
    precision_epsilon: float = 0.0
    """Added to the divisor of precision."""

    operating_point: Literal["pooled", "class-mean"] = "pooled"
    """Precision and recall are those of all classes' counts together, or the means of each
    class's curves against the score."""
    fitness: tuple[tuple[str, float], ...] = ()
    """The metrics that add up to the fitness, each with its weight."""

    largest_area: float = inf
    size_ranges: tuple[SizeRange, ...] = ()
    recall_caps: tuple[int, ...] = ()
    """Smaller caps at which mean recall is also given."""
    recall_by_iou: bool = False
    """Whether recall is also given at IoU 0.5 and 0.75."""
    class_groups: tuple[ClassGroup, ...] = ()
    image_groups: tuple[ImageGroup, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "iou_thresholds", checked_thresholds(self.iou_thresholds))
        for field in fields(self):
            value, choices = getattr(self, field.name), get_args(field.type)
            if get_origin(field.type) is Literal and value not in choices:
                raise InputError(
                    f"{field.name} must be one of {listed(choices)}, not {quoted(value)}."
                )
        if self.max_dets is not None and self.max_dets < 1:
            raise InputError(f"--max-dets must be 1 or more, or none, not {self.max_dets}.")
        if self.sigmas is not None and not (self.sigmas and all(0 < s < inf for s in self.sigmas)):
            raise InputError(f"--sigmas must be numbers above 0, not {quoted(self.sigmas)}.")
        if not self.largest_area >= 0:
            raise InputError(f"largest_area must be 0 or more, not {self.largest_area}.")
        if len(self.size_ranges) > MAX_SIZE_RANGES:
            raise InputError(f"There are more size ranges than the limit of {MAX_SIZE_RANGES}.")
        for name, smallest, largest in self.size_ranges:
            if not 0 <= smallest <= largest:
                raise InputError(f"The size range {quoted(name)} must run upwards from 0 or more.")
