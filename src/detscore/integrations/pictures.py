"""Opens a data set's pictures as its labels see them."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from itertools import pairwise

from PIL import Image

from detscore.formats.disk.files import FilePath
from detscore.formats.disk.pictures import picture_paths
from detscore.formats.disk.pixels import UNREADABLE, read_rgb
from detscore.tables.arrays import Floats
from detscore.tables.detections import GroundTruth
from detscore.tables.errors import InputError, counted, quoted


def needed_pictures(
    truth: GroundTruth, images: Sequence[int], folder: FilePath | None
) -> dict[int, str]:
    """The path of each of these images. Leaving one out would count its objects as missed."""
    found = picture_paths(truth, folder)
    if missing := [image for image in images if found[image] is None]:
        name = truth.images.file_names[missing[0]] or truth.images.keys[missing[0]]
        raise InputError(
            f"No picture was found for {counted(len(missing), 'image')} of {truth.source.name}, "
            f"such as {quoted(name)}. Give their folder as `images`."
        )
    return {image: str(found[image]) for image in images}


def opened_batches(
    paths: Mapping[int, str], sizes: Floats, batches: Sequence[list[int]], pool: Executor
) -> Iterator[list[Image.Image]]:
    """The next batch is decoded while the caller works on this one."""
    started = (
        pool.map(_opened, map(paths.__getitem__, batch), sizes[batch]) for batch in [*batches, []]
    )
    for current, _ in pairwise(started):
        yield list(current)


def _opened(path: str, stated_size: Floats) -> Image.Image:
    width, height = stated_size.tolist()
    try:
        picture, _ = read_rgb(path, stated_size)
    except UNREADABLE as error:
        raise InputError(f"{path} cannot be read as a picture: {error}") from None
    # Labelling tools do swap the two numbers, while their boxes are right.
    if width > 0 and sorted(picture.size) != sorted([width, height]):
        raise InputError(
            f"{path} is {picture.width} x {picture.height}, but its labels are for a picture of "
            f"{width:g} x {height:g}. Give the pictures that were labelled as `images`, or the "
            "right sizes as `image_sizes`."
        )
    return picture
