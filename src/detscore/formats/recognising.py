"""Tells a file's format from its content."""

import os
import re
from typing import Any

from detscore.formats.files import read_head
from detscore.tables.errors import InputError, listed, quoted

COCO = "coco"
TEXT_FORMATS = (
    "yolo", "yolo-segment", "yolo-pose", "yolo-obb", "dota", "text", "xyxy", "xywh", "cxcywh",
)  # fmt: skip
FORMATS = (COCO, *TEXT_FORMATS, "voc", "openimages", "cvat", "labelme", "labelstudio")
FOLDER, YAML, TEXT = "folder", "yaml", "text"
ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar")
UNREAD_JSON = {'"shape_attributes"': "VIA", '"coordinates"': "CreateML"}


def stated_format(given: str | None, option: str) -> str:
    """The name of a format in lower case, a layout of columns, or "" if none is given."""
    stated = str(given or "").strip().lower()
    if "," in stated or " " in stated.replace("open images", "").replace("label studio", ""):
        return stated
    name = {re.sub("-", "", each): each for each in FORMATS}.get(re.sub("[-_ ]", "", stated))
    if stated and name is None:
        raise InputError(
            f"{option} must be one of {listed(FORMATS, 20)}, or a layout such as "
            f"class,score,cx,cy,w,h; not {quoted(given)}."
        )
    return name or ""


def format_of(given: Any, stated: str) -> str:
    """What is not a path, and JSON of no other known kind, is left to the COCO reader."""
    if not isinstance(given, str | os.PathLike):
        return COCO
    if os.path.isdir(given):  # noqa: PTH112 (pathlib is slow to import)
        return FOLDER
    if not os.path.isfile(given):  # noqa: PTH113 (a pipe can be read only once)
        return COCO
    if stated in (COCO, "openimages", "cvat", "labelme", "labelstudio"):
        return stated
    name, head = os.fsdecode(given), read_head(given).lstrip()
    extension = name[name.rfind(".") :].lower()
    if extension in ARCHIVES:
        raise InputError(f"{name} is an archive. Unpack it, and give the folder.")
    if extension in (".yaml", ".yml"):
        return YAML
    if head[:1] in ("[", "{") or extension in (".json", ".jsonl"):
        return _json_format(name, head)
    if head[:1] == "<":
        return "cvat" if re.search(r"<annotations[\s>]", head) else "voc"
    if extension in (".csv", ".tsv") or re.search("(?i)x_?min", head):
        return "openimages"
    if re.search(r"(?m)^(names|val):", head):
        return YAML
    return TEXT if extension == ".txt" else COCO


def _json_format(name: str, head: str) -> str:
    if re.search(r'"(image_id|category_id|images|categories|info|licenses)"\s*:', head):
        return COCO
    if re.search(r'"(shapes|imagePath|imageData)"\s*:', head):
        return "labelme"
    if re.search(
        r'"(original_width|completed_by|from_name|annotator|file_upload)"\s*:|"data"\s*:\s*{', head
    ):
        return "labelstudio"
    for mark, tool in UNREAD_JSON.items():
        if mark in head:
            raise InputError(
                f"{name} is in {tool}'s format, which is not read. Export it as COCO JSON."
            )
    return COCO
