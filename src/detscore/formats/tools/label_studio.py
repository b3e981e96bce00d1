"""Label Studio's JSON and JSON-MIN exports. Coordinates are percentages of the image."""

import re
from typing import Any
from urllib.parse import unquote

from detscore.formats.disk.files import read_json
from detscore.formats.joining.file_names import base_name, is_picture
from detscore.formats.tools.drawing import Drawing, turned_box
from detscore.tables.errors import counted

CLASS_KEYS = ("rectanglelabels", "polygonlabels", "ellipselabels", "labels")
SHAPE_KEYS = frozenset({"x", "points", "rle"})
UPLOAD_PREFIX = re.compile(r"/upload/\d+/[0-9a-f]{8}-")


def read_label_studio(path: str, *, predicted: bool) -> Drawing:
    document, drawing = read_json(path), Drawing(path, "Label Studio JSON", [path])
    repeats = untouched = 0
    with drawing.naming_faults():
        for index, task in enumerate(document if isinstance(document, list) else [document]):
            drawing.place = f"[{index}]"
            image = _image_name(task.get("data", task))
            if image in drawing.images:  # JSON-MIN has an entry for each annotation.
                repeats += 1
                continue
            drawing.image(image)
            regions, count = _regions(task, predicted=predicted)
            repeats += count > 1
            untouched += count == 0
            for key, region in regions.items():
                drawing.place = f"[{index}] region {key}"
                drawing.image(image, region["original_width"], region["original_height"])
                _draw(drawing, region)
    if repeats:
        drawing.notes.append(
            f"{counted(repeats, 'image')} of {path} labelled more than once. One annotation of "
            "each was used: the one marked as ground truth, or else the first."
        )
    if untouched and not predicted:
        drawing.notes.append(
            f"{counted(untouched, 'task')} of {path} with no annotation, counted as images with "
            "no objects. Leave them out with --only-images labelled."
        )
    return drawing


def _image_name(data: Any) -> str:
    texts = [value for value in data.values() if isinstance(value, str)]
    address = data.get("image") or next((text for text in texts if is_picture(text)), texts[0])
    # Local files are served as ?d=path, and uploads get a random prefix.
    address = address.partition("?d=")[2] or address.partition("?")[0]
    return str(base_name(unquote(UPLOAD_PREFIX.sub("/", address))))


def _regions(task: Any, *, predicted: bool) -> tuple[dict[Any, dict[str, Any]], int]:
    """The regions of the task's chosen annotation, and how many annotations it has."""
    if "data" not in task:
        lists = [value for value in task.values() if isinstance(value, list)]
        shapes = [each for found in lists for each in found if isinstance(each, dict)]
        return dict(enumerate(each for each in shapes if "original_width" in each)), 1
    given = (
        task.get("predictions") if predicted else task.get("annotations", task.get("completions"))
    )
    annotations = [each for each in given or () if not each.get("was_cancelled")]
    if not annotations:
        return {}, 0
    chosen = next((each for each in annotations if each.get("ground_truth")), annotations[0])
    regions: dict[Any, dict[str, Any]] = {}
    for at, result in enumerate(chosen["result"]):
        if not SHAPE_KEYS.isdisjoint(result.get("value", ())):
            # A shape and its class may be two results with one id.
            region = regions.setdefault(result.get("id", at), {"score": chosen.get("score")})
            region |= result
            region |= result["value"]
    return regions, len(annotations)


def _draw(drawing: Drawing, region: dict[str, Any]) -> None:
    width, height = region["original_width"], region["original_height"]
    name = next(filter(None, map(region.get, CLASS_KEYS)), [""])[0]
    degrees, score = region.get("rotation") or 0, region.get("score")
    if "rle" in region:
        raise ValueError("brush masks are not read; export the project as COCO")
    if "points" in region:
        points = [(x * width / 100, y * height / 100) for x, y in region["points"]]
        drawing.polygon(name, points, score=score)
        return
    x, y = region["x"] * width / 100, region["y"] * height / 100
    if "radiusX" in region:
        radii = region["radiusX"] * width / 100, region["radiusY"] * height / 100
        drawing.ellipse(name, (x, y), radii, degrees, score=score)
    elif "height" in region:
        box = x, y, x + region["width"] * width / 100, y + region["height"] * height / 100
        if degrees:  # It turns about its first corner, not its centre.
            drawing.polygon(name, turned_box(box, (x, y), degrees), score=score)
        else:
            drawing.box(name, box, score=score)
    else:
        drawing.left_out["point"] += 1
