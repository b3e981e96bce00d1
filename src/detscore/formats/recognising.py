"""Tells a file's format from its content."""

import json
import os
import re
from typing import Any

from detscore.formats.disk.files import is_glob, read_head
from detscore.tables.errors import InputError, listed, quoted

COCO = "coco"
TEXT_FORMATS = (
    "yolo", "yolo-segment", "yolo-pose", "yolo-obb", "dota", "text", "xyxy", "xywh", "cxcywh",
)  # fmt: skip
TABLE_FORMATS = ("csv", "tsv", "parquet", "table")
FORMATS = (
    COCO, *TEXT_FORMATS, "voc", "openimages", "cvat", "labelme", "labelstudio", *TABLE_FORMATS,
)  # fmt: skip
FOLDER, YAML, TEXT, TABLE, OPEN_IMAGES = "folder", "yaml", "text", "table", "openimages"
FRAME_LIBRARIES = ("dask", "dask_expr", "pandas", "polars", "pyarrow")
COCO_SHAPES = {"bbox", "segmentation", "keypoints", "poly", "rbox"}
COCO_FIELDS = {"id", "area", "iscrowd", "ignore", "difficult", "num_keypoints", *COCO_SHAPES}
ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".rar")
MODELS = (".pt", ".pth", ".ckpt", ".safetensors", ".onnx", ".engine", ".pkl", ".pickle")
SAVED_PREDICTIONS = (
    "Give saved predictions, such as the predictions.json of Ultralytics' save_json=True or "
    "Detectron2's coco_instances_results.json."
)
UNREAD_JSON = {'"shape_attributes"': "VIA", '"coordinates"': "CreateML"}


def stated_format(given: str | None, option: str) -> str:
    """The name of a format in lower case, a layout of columns, or "" if none is given."""
    stated = str(given or "").strip().lower()
    if not stated:
        return ""
    name = {each.replace("-", ""): each for each in FORMATS}.get(re.sub("[-_ ]", "", stated))
    if not (name or is_layout(stated)):
        raise InputError(
            f"{option} must be one of {listed(FORMATS, 20)}, or a layout such as "
            f"class,score,cx,cy,w,h; not {quoted(given)}."
        )
    return name or stated


def is_layout(stated: str) -> bool:
    return "," in stated or " " in stated


def format_of(given: Any, stated: str) -> str:
    """What is not a path, and JSON of no other known kind, is left to the COCO reader."""
    if not isinstance(given, str | os.PathLike):
        libraries = {kind.__module__.partition(".")[0] for kind in type(given).__mro__}
        is_frame = libraries & {*FRAME_LIBRARIES} or hasattr(given, "__arrow_c_stream__")
        return TABLE if is_frame else COCO
    if os.path.isdir(given):  # noqa: PTH112 (pathlib is slow to import)
        return FOLDER
    if not os.path.isfile(given):  # noqa: PTH113 (a pipe can be read only once)
        return FOLDER if is_glob(given) else COCO
    if stated in TABLE_FORMATS:
        return TABLE
    if stated in (COCO, OPEN_IMAGES, "cvat", "labelme", "labelstudio"):
        return stated
    name, head = os.fsdecode(given), read_head(given).lstrip()
    extension = "." + name.lower().removesuffix(".gz").rpartition(".")[2]
    _refuse_other_files(name, extension, head)
    if head.startswith("PAR1") or extension in (".parquet", ".pq"):
        return TABLE
    if extension in (".yaml", ".yml"):
        return YAML
    if head[:1] in ("[", "{") or extension in (".json", ".jsonl"):
        return TABLE if _is_json_table(head) else _json_format(name, head)
    if head[:1] == "<" or extension == ".xml":
        return "cvat" if re.search(r"<annotations[\s>]", head) else "voc"
    if extension in (".csv", ".tsv") or re.search("(?i)x_?min", head):
        columns = {*re.findall("imageid|labelname|xmin|ymax", head.lower())}
        return OPEN_IMAGES if len(columns) == 4 else TABLE
    if re.search(r"(?m)^(names|val):", head):
        return YAML
    return TEXT if extension == ".txt" else COCO


def _refuse_other_files(name: str, extension: str, head: str) -> None:
    """What lies in a run's folder beside the predictions, and is easily taken for them."""
    if extension in ARCHIVES:
        raise InputError(f"{name} is an archive. Unpack it, and give the folder.")
    if extension in MODELS:
        raise InputError(
            f"{name} is a model or a pickle, which is never loaded. {SAVED_PREDICTIONS} Or run the "
            "model with detscore.validate."
        )
    is_log = head.startswith("epoch") and "metrics/" in head.partition("\n")[0]
    if is_log or ('"data_time"' in head and '"image_id"' not in head and '"images"' not in head):
        raise InputError(
            f"{name} is a training log, which `detscore history` reads. {SAVED_PREDICTIONS}"
        )


def _is_json_table(head: str) -> bool:
    """Whether it holds other records than COCO's, which the scanner reads faster."""
    is_array = re.match(r"\[\s*{", head)
    if not (is_array or re.match(r"{.*}\s*(\n\s*{|$)", head)):
        return False
    try:
        first = json.JSONDecoder().raw_decode(head, head.index("{"))[0]
    except (ValueError, RecursionError):
        return False
    if not first or first.keys() & {"annotations", "images", "shapes", "data"}:
        return False
    if not (first.keys() >= {"image_id", "category_id"} and first.keys() & COCO_SHAPES):
        from detscore.formats.tabular.roles import find_roles, lacking

        return not (is_array and lacking(find_roles(list(first), [])))
    others = first.keys() - {"image_id", "category_id", *COCO_FIELDS}
    lists_images = "null" in head or re.search(r'\n(?!.*"category_id").*}\s*\n', head)
    is_scanned = is_array or first.keys() & {"score", "segmentation"}
    return not is_scanned and bool(others or lists_images)


def _json_format(name: str, head: str) -> str:
    # Past these two keys, a tool's export holds the user's own, which may be any of COCO's.
    opening = re.split(r'"(?:shapes|completed_by)"\s*:', head)[0]
    if re.search(r'"(image_id|category_id|images|categories|info|licenses)"\s*:', opening):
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
