"""The sizes and proportions of each data set."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Shape:
    name: str
    images: int
    classes: int
    objects: int
    predictions_per_image: int
    geometry: Literal["boxes", "masks", "poses"] = "boxes"  # What the model predicts.
    boxes_beside_masks: bool = False  # Given one, pycocotools' ports size a mask by its box.
    outlines: bool = True  # Whether labels carry polygons, and crowds carry runs.
    federated: bool = False  # Whether labels carry the fields of LVIS.
    image_sizes_wh: tuple[tuple[int, int], ...] = ((640, 480), (640, 427), (480, 640), (500, 375))
    object_side: float = 0.11  # The median, as a share of the image's side.
    object_side_spread: float = 1.05  # The standard deviation of its logarithm.
    object_count_spread: float = 0.95  # Standard deviation / mean, of objects to an image.
    crowd_share: float = 0.012
    dominant_class_share: float = 0.0  # Boxes moved to the first class, on top of the usual skew.
    tied_scores: bool = False
    seed: int = 0


COCO = Shape("coco", images=5_000, classes=80, objects=37_000, predictions_per_image=100)
SMALL = replace(COCO, name="small", images=200, objects=1_480, predictions_per_image=30)

# Shop shelves: many objects of one class and of much the same size.
DENSE = Shape(
    "dense",
    images=1_500,
    classes=1,
    objects=1_500 * 147,
    predictions_per_image=300,
    outlines=False,
    image_sizes_wh=((2448, 3264), (1920, 2560), (1080, 1920)),
    object_side=0.04,
    object_side_spread=0.4,
    object_count_spread=0.25,
    crowd_share=0.0,
)
OBJECTS365 = Shape(
    "objects365",
    images=40_000,
    classes=365,
    objects=620_000,
    predictions_per_image=60,
    outlines=False,
    image_sizes_wh=((1024, 768), (1024, 683), (683, 1024), (768, 512)),
    object_side=0.08,
    object_count_spread=0.7,
)
LVIS = Shape(
    "lvis",
    images=5_000,
    classes=1_200,
    objects=62_000,
    predictions_per_image=300,
    federated=True,
    object_side=0.07,
    crowd_share=0.0,
)

MASKS = Shape(
    "masks", images=2_500, classes=80, objects=18_500, predictions_per_image=50, geometry="masks"
)
MASKS_4K = replace(
    MASKS, name="masks-4k", images=400, objects=2_960, image_sizes_wh=((3840, 2160),)
)
POSES = Shape(
    "poses",
    images=5_000,
    classes=1,
    objects=11_000,
    predictions_per_image=20,
    geometry="poses",
    object_side=0.16,
    object_count_spread=1.4,
    crowd_share=0.02,
)
SMALL_MASKS = replace(SMALL, name="small-masks", geometry="masks")
SMALL_POSES = replace(POSES, name="small-poses", images=200, objects=440)
