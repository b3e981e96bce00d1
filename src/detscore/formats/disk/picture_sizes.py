"""The width and height of pictures, from their headers."""

import warnings
from collections.abc import Sequence

import numpy as np

from detscore.formats.disk.batches import in_batches, nul_ended
from detscore.kernels.picture_headers import ROOM_BYTES, read_sizes
from detscore.tables.arrays import Floats
from detscore.workers import Workers

EXIF_ORIENTATION = 0x0112
QUARTER_TURNS = (5, 6, 7, 8)


def picture_sizes(paths: Sequence[str], workers: Workers) -> Floats:
    """As they are shown, after their EXIF rotation. NaN for one that cannot be read."""
    parts = workers.map("Reading the pictures' sizes", _plain_sizes, in_batches(paths))
    sizes = np.concatenate([np.empty((0, 2)), *parts])
    for at in np.flatnonzero(np.isnan(sizes[:, 0])).tolist():
        sizes[at] = _pillow_size(paths[at])
    return sizes


def _plain_sizes(paths: Sequence[str]) -> Floats:
    sizes = np.full((len(paths), 2), np.nan)
    read_sizes(*nul_ended(paths), np.empty(ROOM_BYTES, np.uint8), sizes)
    return sizes


def _pillow_size(path: str) -> tuple[float, float]:
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They concern pixels and tags that are not read.
            with Image.open(path) as picture:
                width, height = picture.size
                turn = picture.getexif().get(EXIF_ORIENTATION) if "exif" in picture.info else None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return np.nan, np.nan
    return (height, width) if turn in QUARTER_TURNS else (width, height)
