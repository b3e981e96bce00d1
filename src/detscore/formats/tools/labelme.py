"""LabelMe's JSON: a file for each image."""

import io
import math
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from detscore.formats.disk.batches import in_batches, read_batch
from detscore.formats.disk.files import parsed_json
from detscore.formats.disk.folders import entries, paths_in
from detscore.formats.joining.file_names import base_name, is_picture, without_extension
from detscore.formats.tools.drawing import Drawing
from detscore.tables.errors import counted, listed

WITHOUT_AREA = ("point", "points", "line", "linestrip")
NO_OBJECTS = ("__ignore__", "_background_")
OWN_KEYS = frozenset({"shapes", "imagePath", "imageData", "imageWidth"})


def read_labelme(name: str, folder: Path, files: list[str]) -> Drawing:
    drawing = Drawing(name, "LabelMe JSON", paths_in(folder, files))
    strays, left_out = [], 0
    texts = chain.from_iterable(map(read_batch, in_batches(drawing.paths)))
    with drawing.naming_faults():
        for at, (file, text) in enumerate(zip(files, texts, strict=True)):
            drawing.file, drawing.place = at, 1
            document = parsed_json(text, drawing.paths[at])
            if _is_stray(document, drawing.paths[at]):
                strays.append(file)
            else:
                left_out += _read_image(drawing, file[: -len(".json")], document)
    if left_out:
        drawing.notes.append(
            f"{counted(left_out, 'shape')} labelled {' or '.join(NO_OBJECTS)} left out of {name}."
        )
    if strays:
        drawing.notes.append(
            f"{counted(len(strays), 'JSON file')} of another kind than LabelMe's left out of "
            f"{name} ({listed(strays)})."
        )
    return drawing


def _read_image(drawing: Drawing, stem: str, document: Any) -> int:
    """Returns how many shapes are no objects."""
    # The file's own name decides: `imagePath` goes stale when both are renamed.
    picture = str(base_name(document.get("imagePath") or ""))
    extension = picture[len(without_extension(picture)) :]
    drawing.image(stem + extension, document.get("imageWidth"), document.get("imageHeight"))
    left_out = 0
    for index, shape in enumerate(document["shapes"]):
        drawing.place = f"shapes[{index}]"
        if shape["label"] in NO_OBJECTS:
            left_out += 1
        else:
            _draw(drawing, shape)
    return left_out


def _is_stray(document: Any, path: str) -> bool:
    """A file that is named after a picture beside it is that picture's labels, however damaged."""
    if isinstance(document, dict) and document.keys() & OWN_KEYS:
        return False
    pictures = filter(is_picture, entries(Path(path).parent)[0])
    return Path(path).stem not in map(without_extension, pictures)


def _draw(drawing: Drawing, shape: Any) -> None:
    kind, name, points = shape.get("shape_type") or "polygon", shape["label"], shape["points"]
    difficult = shape.get("difficult") or (shape.get("flags") or {}).get("difficult")
    facts = {
        "difficult": bool(difficult),
        "score": shape.get("score"),
        "group": shape.get("group_id"),
    }
    if kind == "rectangle":
        if len(points) != 2:  # Some editors give all four corners.
            xs, ys = zip(*points, strict=True)
            points = (min(xs), min(ys)), (max(xs), max(ys))
        (x1, y1), (x2, y2) = points
        drawing.box(name, (x1, y1, x2, y2), **facts)
    elif kind in ("polygon", "rotation", "oriented_rectangle"):
        drawing.polygon(name, points, **facts)
    elif kind == "circle":
        centre, rim = points
        drawing.ellipse(name, centre, [math.dist(centre, rim)] * 2, **facts)
    elif kind == "mask":
        import base64

        from PIL import Image

        try:
            with Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"]) as patch:
                pixels = np.array(patch.convert("L"))
        except Image.DecompressionBombError as error:
            raise ValueError(str(error).rstrip(".")) from None
        drawing.patch(name, pixels, int(points[0][0]), int(points[0][1]), **facts)
    elif kind in WITHOUT_AREA:
        drawing.left_out[kind] += 1
    else:
        raise ValueError(f"a shape of the type {kind!r} cannot be scored")
