"""CVAT's own XML, for images or for video."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

import numpy as np

from detscore.formats.disk.xml_files import LAST_KNOWN_LINE, Element, elements_in
from detscore.formats.tools.drawing import MOST_PIXELS, Drawing, turned_box
from detscore.tables.errors import InputError

WITHOUT_AREA = ("polyline", "points", "skeleton", "tag")
BOX_CORNERS: Callable[[Any], tuple[str, ...]] = itemgetter("xtl", "ytl", "xbr", "ybr")
MOST_FRAMES = 1 << 22


def read_cvat(path: str) -> Drawing:
    drawing = Drawing(path, "CVAT XML", [path])
    tag = None
    with drawing.naming_faults():
        for element in elements_in(path, "image", "track", "annotations"):
            if (tag := element.tag) == "image":
                _read_image(drawing, element)
            elif tag == "track":
                _read_track(drawing, element)
    if tag != "annotations":
        raise InputError(f"{path} is not CVAT XML: it does not begin with <annotations>.")
    return drawing


def _read_image(drawing: Drawing, image: Element) -> None:
    drawing.place = _line(image) or f"image {len(drawing.images)}"
    name = str(image.attrib["name"])
    drawing.image(name, image.get("width"), image.get("height"))
    for at, shape in enumerate(image):
        drawing.place = _line(shape) or f"{name}[{at}]"
        _draw(drawing, shape, shape.get("label"))


def _read_track(drawing: Drawing, track: Element) -> None:
    root = track.getroottree().getroot()
    size = [root.findtext(f"meta//original_size/{side}") for side in ("width", "height")]
    if root.find("track") is track:
        drawing.place = 1
        for frame in _frames(root):
            drawing.image(f"frame_{frame:06}", *size)
    for at, shape in enumerate(track):
        drawing.place = _line(shape) or f"track {track.get('id')}[{at}]"
        drawing.image(f"frame_{int(shape.attrib['frame']):06}", *size)
        if shape.get("outside") != "1":
            _draw(drawing, shape, track.get("label"))


def _line(element: Element) -> int | None:
    line: int = element.sourceline  # type: ignore[assignment]
    return line if line < LAST_KNOWN_LINE else None


def _frames(root: Element) -> range:
    """Those with no shape are background images."""
    first, last = (root.findtext(f"meta/*/{end}_frame") for end in ("start", "stop"))
    if not (first and last):
        return range(0)
    step = (root.findtext("meta/*/frame_filter") or "").removeprefix("step=")
    return range(int(first), min(int(last) + 1, MOST_FRAMES), int(step or 1))


def _facts(shape: Element) -> dict[str, Any]:
    stated = {each.get("name", "").lower(): each.text for each in shape.iterchildren("attribute")}
    return {
        "difficult": (stated.get("difficult") or "").lower() in ("true", "1"),
        "score": stated.get("score") or stated.get("confidence"),
    }


def _draw(drawing: Drawing, shape: Element, name: Any) -> None:
    kind, stated, facts = shape.tag, shape.attrib, _facts(shape) if len(shape) else {}
    degrees = float(shape.get("rotation", 0))
    if kind == "box" and not degrees:
        drawing.box(name, BOX_CORNERS(stated), **facts)
    elif kind == "box":
        x1, y1, x2, y2 = box = [*map(float, BOX_CORNERS(stated))]
        drawing.polygon(name, turned_box(box, ((x1 + x2) / 2, (y1 + y2) / 2), degrees), **facts)
    elif kind == "ellipse":
        cx, cy, *radii = map(float, itemgetter("cx", "cy", "rx", "ry")(stated))
        drawing.ellipse(name, (cx, cy), radii, degrees, **facts)
    elif kind == "polygon":
        points = [point.split(",") for point in str(stated["points"]).split(";")]
        group = shape.get("group_id", "0")
        drawing.polygon(name, points, group=None if group == "0" else group, **facts)
    elif kind == "mask":
        frame = map(float, itemgetter("left", "top", "width", "height")(stated))
        left, top, width, height = map(int, frame)
        runs = np.array(str(stated["rle"]).split(","), np.int64)
        if runs.sum() != width * height or width * height > MOST_PIXELS:
            raise ValueError("its run lengths do not fill its width and height")
        pixels = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
        drawing.patch(name, pixels, left, top, **facts)
    elif kind in WITHOUT_AREA:
        drawing.left_out[str(kind)] += 1
    else:
        raise ValueError(f"a <{kind!s}> cannot be scored")
