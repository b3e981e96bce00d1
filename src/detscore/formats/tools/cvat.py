"""CVAT's own XML, for images or for video."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from detscore.formats.disk.xml_files import Element, read_xml
from detscore.formats.tools.drawing import MOST_PIXELS, Drawing
from detscore.tables.errors import InputError

WITHOUT_AREA = ("polyline", "points", "skeleton", "tag")


def read_cvat(path: str) -> Drawing:
    root, drawing = read_xml(path), Drawing(path, "CVAT XML", [path])
    if root.tag != "annotations":
        raise InputError(f"{path} is not CVAT XML: it does not begin with <annotations>.")
    for image in root.iterchildren("image"):
        with drawing.record(0, image.sourceline):
            drawing.image(str(image.attrib["name"]), image.get("width"), image.get("height"))
        for shape in image.iterchildren("*"):
            with drawing.record(0, shape.sourceline):
                _draw(drawing, shape, shape.get("label", ""))
    if root.find("track") is not None:
        size = [root.findtext(f"meta//original_size/{side}") for side in ("width", "height")]
        with drawing.record(0, 1):
            for frame in _frames(root):
                drawing.image(f"frame_{frame:06}", *size)
        for track in root.iterchildren("track"):
            for shape in track.iterchildren("*"):
                with drawing.record(0, shape.sourceline):
                    drawing.image(f"frame_{int(shape.attrib['frame']):06}", *size)
                    if shape.get("outside") != "1":
                        _draw(drawing, shape, track.get("label", ""))
    return drawing


def _frames(root: Element) -> Iterator[int]:
    """Those with no shape are background images."""
    first, last = (root.findtext(f"meta/*/{end}_frame") for end in ("start", "stop"))
    step = (root.findtext("meta/*/frame_filter") or "").removeprefix("step=")
    if first and last:
        yield from range(int(first), min(int(last) + 1, 1 << 22), int(step or 1))


def _draw(drawing: Drawing, shape: Element, name: str) -> None:
    def numbers(*keys: str) -> list[float]:
        return [float(shape.attrib[key]) for key in keys]

    stated = {each.get("name", "").lower(): each.text for each in shape.iterchildren("attribute")}
    facts: dict[str, Any] = {
        "difficult": (stated.get("difficult") or "").lower() in ("true", "1"),
        "score": stated.get("score") or stated.get("confidence"),
    }
    degrees = float(shape.get("rotation", 0))
    if shape.tag == "box":
        drawing.rectangle(name, numbers("xtl", "ytl", "xbr", "ybr"), degrees, **facts)
    elif shape.tag == "ellipse":
        drawing.ellipse(name, numbers("cx", "cy"), numbers("rx", "ry"), degrees, **facts)
    elif shape.tag == "polygon":
        points = [point.split(",") for point in str(shape.attrib["points"]).split(";")]
        group = shape.get("group_id", "0")
        drawing.polygon(name, points, group=None if group == "0" else group, **facts)
    elif shape.tag == "mask":
        left, top, width, height = map(int, numbers("left", "top", "width", "height"))
        runs = np.array(str(shape.attrib["rle"]).split(","), np.int64)
        if runs.sum() != width * height or width * height > MOST_PIXELS:
            raise ValueError("its run lengths do not fill its width and height")
        pixels = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
        drawing.patch(name, pixels, left, top, **facts)
    elif shape.tag in WITHOUT_AREA:
        drawing.left_out[str(shape.tag)] += 1
    else:
        raise ValueError(f"a <{shape.tag!s}> cannot be scored")
