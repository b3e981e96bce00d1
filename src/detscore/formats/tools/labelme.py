"""LabelMe's JSON: a file for each image."""

import base64
import io
import math
from pathlib import Path
from typing import Any

import numpy as np

from detscore.formats.disk.files import read_json
from detscore.formats.disk.folders import entries
from detscore.formats.joining.file_names import base_name, is_picture, without_extension
from detscore.formats.tools.drawing import Drawing
from detscore.tables.errors import counted, listed

WITHOUT_AREA = ("point", "points", "line", "linestrip")
NO_OBJECTS = ("__ignore__", "_background_")
OWN_KEYS = frozenset({"shapes", "imagePath", "imageData", "imageWidth"})


def read_labelme(name: str, folder: Path, files: list[str]) -> Drawing:
    drawing = Drawing(name, "LabelMe JSON", [str(folder / file) for file in files])
    strays, left_out = [], 0
    for at, file in enumerate(files):
        document = read_json(folder / file)
        if _is_stray(document, folder / file):
            strays.append(file)
            continue
        with drawing.record(at, 1):
            # The file's own name decides: `imagePath` goes stale when both are renamed.
            stem, picture = file[: -len(".json")], str(base_name(document.get("imagePath") or ""))
            extension = picture[len(without_extension(picture)) :]
            drawing.image(stem + extension, document.get("imageWidth"), document.get("imageHeight"))
            shapes = list(document["shapes"])
        for index, shape in enumerate(shapes):
            with drawing.record(at, f"shapes[{index}]"):
                if shape["label"] in NO_OBJECTS:
                    left_out += 1
                else:
                    _draw(drawing, shape)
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


def _is_stray(document: Any, path: Path) -> bool:
    """A file that is named after a picture beside it is that picture's labels, however damaged."""
    if isinstance(document, dict) and document.keys() & OWN_KEYS:
        return False
    return path.stem not in map(without_extension, filter(is_picture, entries(path.parent)[0]))


def _draw(drawing: Drawing, shape: Any) -> None:
    kind, name, points = shape.get("shape_type") or "polygon", shape["label"], shape["points"]
    difficult = shape.get("difficult") or (shape.get("flags") or {}).get("difficult")
    facts = {
        "difficult": bool(difficult),
        "score": shape.get("score"),
        "group": shape.get("group_id"),
    }
    if kind == "rectangle":
        xs, ys = zip(*points, strict=True)  # Two corners, or in some editors all four.
        drawing.rectangle(name, (min(xs), min(ys), max(xs), max(ys)), **facts)
    elif kind in ("polygon", "rotation", "oriented_rectangle"):
        drawing.polygon(name, points, **facts)
    elif kind == "circle":
        centre, rim = points
        drawing.ellipse(name, centre, [math.dist(centre, rim)] * 2, **facts)
    elif kind == "mask":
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
