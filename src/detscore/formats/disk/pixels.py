"""A picture's pixels, as its labels see them."""

import numpy as np
from PIL import ExifTags, Image, ImageOps

from detscore.tables.arrays import Floats

UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)
"""What Pillow raises for a file that is no picture, or a broken or huge one."""


def read_rgb(
    path: str, stated_size: Floats, longest: int | None = None
) -> tuple[Image.Image, tuple[int, int]]:
    """The picture, reduced to the `longest` side, and its full width and height.

    It is turned as its EXIF tag says, unless the labels state the size as stored.
    """
    with Image.open(path) as stored:
        width, height = stored.size
        if longest:
            stored.draft(None, (longest, longest))  # A JPEG then decodes at a fraction of its size.
        is_upright = stored.getexif().get(ExifTags.Base.Orientation, 1) == 1
        picture = stored if is_upright else ImageOps.exif_transpose(stored) or stored
        if picture.size != stored.size:
            if [width, height] == stated_size.tolist():
                picture = stored
            else:
                width, height = height, width
        if picture.mode.startswith("I"):  # Converting would clip 16 bits, and not scale them.
            picture = Image.fromarray((np.asarray(picture) >> 8).clip(0, 255).astype(np.uint8))
        picture = picture.convert("RGB")
    if longest:
        picture.thumbnail((longest, longest))
    return picture, (width, height)
