"""Label Studio's JSON and JSON-MIN exports. Coordinates are percentages of the image."""

import re
from typing import Any
from urllib.parse import unquote

from detscore.formats.disk.files import read_json
from detscore.formats.joining.file_names import base_name, is_picture
from detscore.formats.tools.drawing import Drawing, turned
from detscore.tables.errors import counted

UPLOAD_PREFIX = re.compile(r"/upload/\d+/[0-9a-f]{8}-")


def read_label_studio(path: str, *, predicted: bool) -> Drawing:
    document, drawing = read_json(path), Drawing(path, "Label Studio JSON", [path])
    repeats = untouched = 0
    for index, task in enumerate(document if isinstance(document, list) else [document]):
        with drawing.record(0, f"[{index}]"):
            image = _image_name(task.get("data", task))
            if image in drawing.images:  # JSON-MIN has an entry for each annotation.
                repeats += 1
                continue
            drawing.image(image)
            regions, count = _regions(task, predicted=predicted)
            repeats += count > 1
            untouched += count == 0
        for place, region in regions.items():
            with drawing.record(0, f"[{index}] region {place}"):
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
        if {"x", "points", "rle"} & {*result.get("value", ())}:
            # A shape and its class may be two results with one id.
            region = regions.setdefault(result.get("id", at), {"score": chosen.get("score")})
            region.update(result | result["value"])
    return regions, len(annotations)


def _draw(drawing: Drawing, region: dict[str, Any]) -> None:
    def pixels(x: float, y: float) -> tuple[float, float]:
        return x * region["original_width"] / 100, y * region["original_height"] / 100

    names = next((value for key, value in region.items() if key.endswith("labels") and value), [""])
    degrees, score = region.get("rotation") or 0, region.get("score")
    if "rle" in region:
        raise ValueError("brush masks are not read; export the project as COCO")
    if "points" in region:
        drawing.polygon(names[0], [pixels(*point) for point in region["points"]], score=score)
    elif "radiusX" in region:
        radii = pixels(region["radiusX"], region["radiusY"])
        drawing.ellipse(names[0], pixels(region["x"], region["y"]), radii, degrees, score=score)
    elif "height" in region:
        (x, y), (width, height) = (
            pixels(region["x"], region["y"]),
            pixels(region["width"], region["height"]),
        )
        corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        # It turns about its first corner, not its centre.
        drawing.polygon(names[0], turned(corners, (x, y), degrees), is_box=not degrees, score=score)
    else:
        drawing.left_out["point"] += 1
