"""Draws an annotation over the picture that matplotlib is showing."""

from typing import Any

import numpy as np

from detscore.compat import mask
from detscore.compat.dataset import Record

OPACITY = 0.4


def show(source: Any, annotation: Record, with_box: bool) -> None:
    if "caption" in annotation:
        print(annotation["caption"])
        return
    from matplotlib import colormaps, pyplot

    axes = pyplot.gca()
    axes.set_autoscale_on(False)
    palette = colormaps["tab10"]
    colour = palette((len(axes.patches) + len(axes.images) + len(axes.lines)) % palette.N)[:3]
    shape = annotation.get("segmentation", [])
    if isinstance(shape, dict):
        axes.imshow(source.annToMask(annotation)[:, :, None] * np.array([*colour, OPACITY]))
    else:
        for polygon in shape:
            axes.fill(polygon[0::2], polygon[1::2], fc=(*colour, OPACITY), ec=colour, linewidth=2)
    if with_box:
        corners = mask.outline(*annotation["bbox"])
        axes.fill(corners[0::2], corners[1::2], fill=False, ec=colour, linewidth=2)
    x, y, flags = np.reshape(annotation.get("keypoints", []), (-1, 3)).T
    if flags.any():
        for limb in source.cats[annotation["category_id"]].get("skeleton", ()):
            ends = np.subtract(limb, 1)
            if flags[ends].all():
                axes.plot(x[ends], y[ends], color=colour, linewidth=3)
        axes.plot(x[flags > 0], y[flags > 0], "o", color=colour, markeredgecolor="black")
