"""Scenes of rotated rectangles, and tables from records that COCO JSON cannot hold."""

from dataclasses import replace

import numpy as np

from detscore.api.evaluation import read_inputs
from support.scenes import box, random_scene


def corners_of(x, y, width, height, angle):
    around = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    points = (around.real * width + 1j * around.imag * height) / 2 * np.exp(1j * angle)
    return np.column_stack([points.real + x, points.imag + y])


def quad(image_id, category_id, corners, **fields):
    corners = np.array(corners, np.float64).reshape(4, 2)
    hull = [*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist()]
    return box(image_id, category_id, hull, corners=corners.tolist(), **fields)


def oriented_scene(seed, **options):
    """As `random_scene`, with each box turned about its centre, and wound either way."""
    truth, found = random_scene(seed, **options)
    rng = np.random.default_rng(seed)
    for each in (*truth["annotations"], *found):
        x, y, width, height = each["bbox"]
        angle = each["image_id"] + rng.normal(0, 0.05)
        each["rectangle"] = [x + width / 2, y + height / 2, width, height, angle]
        corners = corners_of(*each["rectangle"])[:: rng.choice([1, -1])]
        each.update(quad(each["image_id"], each["category_id"], corners))
        each.pop("area", None)
    return truth, found


def tables_of(truth, found, task=None):
    """Joined tables, with the records' `corners` if they have any."""
    tables = read_inputs(truth, found, {"task": task})
    if not any("corners" in each for each in (*truth["annotations"], *found)):
        return tables
    return tuple(
        replace(table, corners=np.array([each["corners"] for each in records]).reshape(-1, 4, 2))
        for table, records in zip(tables, (truth["annotations"], found), strict=True)
    )


def normalised(tables):
    """As shares of images whose sizes are unknown."""
    images = replace(tables[0].images, sizes=tables[0].images.sizes * np.nan)
    scale = np.array([1 / 256, 1 / 512])
    return [
        replace(
            table,
            images=images,
            normalised=True,
            boxes_xywh=table.boxes_xywh * np.tile(scale, 2),
            corners=None if table.corners is None else table.corners * scale,
        )
        for table in tables
    ]
