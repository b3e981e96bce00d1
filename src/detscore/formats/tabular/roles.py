"""Works out from a table's column names which column holds what."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import TypeAlias

from detscore.tables.errors import InputError, listed, quoted

Roles: TypeAlias = dict[str, str]
"""The column that plays each role."""
Pairs: TypeAlias = Sequence[tuple[str, str]]
"""What --columns says: a role and a column, in either order."""

# Earlier roles choose first, and earlier spellings win.
SPELLINGS = {
    "image_id": "img_id image img",
    "file_name": "image_name image_path image_file image_filename file_path file path image",
    "category_id": "class_id label_id cat_id cls_id class_index class cls label labels category",
    "category_name": "class_name label_name category label class name",
    "score": "scores confidence conf probability prob",
    "xmin": "x1 x0 left xtl",
    "ymin": "y1 y0 top ytl",
    "xmax": "x2 right xbr",
    "ymax": "y2 bottom ybr",
    "x": "",
    "y": "",
    "cx": "xc x_center x_centre center_x centre_x",
    "cy": "yc y_center y_centre center_y centre_y",
    "w": "box_width bbox_width width",
    "h": "box_height bbox_height height",
    "bbox": "",
    "xywh": "",
    "xyxy": "",
    "cxcywh": "",
    "angle_radians": "angle_rad",
    "angle_degrees": "angle_deg",
    "corners": "poly xyxyxyxy",
    "rbox": "xywhr",
    "segmentation": "mask masks rle polygon polygons",
    "counts": "rle_counts mask_counts",
    "keypoints": "kpts",
    "num_keypoints": "",
    "image_width": "img_width img_w image_w width",
    "image_height": "img_height img_h image_h height",
    "id": "annotation_id ann_id",
    "area": "",
    "iscrowd": "crowd is_group_of",
    "difficult": "",
    "ignore": "",
}
VERTICES = ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")
BOX_NUMBERS = ("xmin", "ymin", "xmax", "ymax", "x", "y", "cx", "cy", "w", "h")
BOX_ROLES = (*BOX_NUMBERS, "xywh", "xyxy", "cxcywh")
BOX_PREFIXES = ("bbox", "box", "boxes")
BOX_LAYOUTS = {
    ("xmin", "ymin", "xmax", "ymax"): "xyxy",
    ("x", "y", "xmax", "ymax"): "xyxy",
    ("xmin", "ymin", "w", "h"): "xywh",
    ("cx", "cy", "w", "h"): "cxcywh",
    ("x", "y", "w", "h"): "xywh",
    ("xyxy",): "xyxy",
    ("xywh",): "xywh",
    ("cxcywh",): "cxcywh",
    ("bbox",): "xywh",
}
OTHER_SHAPES = ("x4", "corners", "rbox", "segmentation", "counts", "keypoints")
IMAGE_ROLES = ("image_id", "file_name")
CLASS_ROLES = ("category_id", "category_name")
FLAG_ROLES = ("iscrowd", "difficult", "ignore")
NUMBER_ROLES = frozenset({
    *BOX_NUMBERS, *VERTICES, "angle_radians", "angle_degrees", "score", "area", "num_keypoints",
    "image_width", "image_height",
})  # fmt: skip
ATTRIBUTE_PREFIX = "attributes."
"""Keeps a column from playing the role that its name suggests."""
ANGLES = ("angle", "theta", "rotation")


def plain(title: str) -> str:
    """
    >>> plain("X Min"), plain("image_id") == plain("ImageID")
    ('xmin', True)
    """
    return "".join(filter(str.isalnum, title.casefold()))


@cache
def _spellings(role: str) -> list[str]:
    usual = [plain(spelling) for spelling in (role, *SPELLINGS.get(role, "").split())]
    is_box = role in BOX_ROLES or role in VERTICES
    return usual + [prefix + each for prefix in BOX_PREFIXES if is_box for each in usual]


def column_pairs(given: Mapping[str, str] | str | Iterable[str] | None) -> Pairs:
    """From a mapping, or from text such as `image_id=frame,score=p`."""
    if isinstance(given, Mapping):
        return [(str(role), str(column or "")) for role, column in given.items()]
    entries = ",".join([given] if isinstance(given, str) else given or ()).split(",")
    pairs = [entry.split("=") for entry in entries if entry.strip()]
    if faulty := [pair for pair in pairs if len(pair) != 2]:
        raise InputError(
            f"--columns must be like image_id=frame, not {quoted('='.join(faulty[0]))}."
        )
    return [(role.strip(), column.strip()) for role, column in pairs]


def find_roles(titles: Sequence[str], pairs: Pairs) -> Roles:
    """The user's `pairs` choose first, then an oriented box's vertices, then each role in turn."""
    free = {plain(title): title for title in reversed(titles)}
    mapped = _mapped(titles, pairs, free)
    roles: Roles = {}
    vertices = free | {plain(spelling): title for spelling, title in mapped.items()}
    if all(vertices.keys() & _spellings(role) for role in VERTICES):
        roles = {role: _take(vertices, role) for role in VERTICES}
    if {"x0", "y0", "x1", "y1"} <= free.keys() and not roles:
        roles = dict(zip(BOX_ROLES, map(free.pop, ("x0", "y0", "x1", "y1")), strict=False))
    for spelling, title in mapped.items():
        if title not in roles.values():
            roles[role_spelled(spelling)] = title
    chosen = {role_spelled(spelling) for spelling, title in mapped.items() if title}
    free = {name: title for name, title in free.items() if title not in roles.values()}
    for role in SPELLINGS:
        # Beside a box's far corner, or with no near one, a width is the image's.
        has_start = any(map(roles.get, ("xmin", "x", "cx")))
        is_box_side = has_start and (not roles.get("xmax") or {"w", "h", "cx"} & chosen)
        is_spare = role in ("w", "h") and not is_box_side
        if role not in roles and not is_spare:
            roles[role] = _take(free, role)
    roles = {role: title for role, title in roles.items() if title}
    layouts = [layout for layout in BOX_LAYOUTS if roles.keys() >= {*layout}]
    box = max(layouts, key=lambda layout: len(chosen & {*layout}), default=())
    roles = {
        role: title
        for role, title in roles.items()
        if role in box or role not in (*BOX_ROLES, "bbox")
    }
    has_unit = {"angle_radians", "angle_degrees"} & {*map(role_spelled, mapped), *roles}
    if "cx" in roles and not has_unit:
        roles |= [("angle", free[name]) for name in ANGLES if name in free]
    return roles


def _mapped(titles: Sequence[str], pairs: Pairs, free: dict[str, str]) -> Roles:
    """Takes columns from `free`. One that is absent may be meant for the other side."""
    mapped: Roles = {}
    for left, right in pairs:
        # Either way round, as pandas' `rename` has the file's name first.
        for spelling, column in ((left, right), (right, left)):
            if role_spelled(spelling) and (not column or plain(column) in free):
                title = free.pop(plain(column), "")
                mapped[spelling] = column if column in titles else title
                break
        else:
            if not (role_spelled(left) or role_spelled(right)):
                raise InputError(
                    f"--columns: {quoted(left)} is no role. Choose from {listed([*SPELLINGS], 50)}."
                )
    return mapped


def role_spelled(spelling: str) -> str:
    name = plain(spelling)
    roles = sorted((*SPELLINGS, *VERTICES[4:]), key=lambda role: plain(role) != name)
    return next((role for role in roles if name in _spellings(role)), "")


def _take(free: dict[str, str], role: str) -> str:
    return next((free.pop(name) for name in _spellings(role) if name in free), "")


def box_layout(roles: Roles) -> tuple[str, ...]:
    return next((layout for layout in BOX_LAYOUTS if roles.keys() >= {*layout}), ())


def shape_roles(roles: Roles) -> list[str]:
    return [*box_layout(roles), *(role for role in OTHER_SHAPES if role in roles)]


def lacking(roles: Roles) -> str:
    """What keeps these columns from being a table of shapes, with the cure; or nothing."""
    if roles.keys().isdisjoint(IMAGE_ROLES):
        return "the image. Name it with --columns image_id=NAME or file_name=NAME"
    if roles.keys().isdisjoint(CLASS_ROLES):
        return "the class. Name it with --columns class=NAME"
    if not shape_roles(roles):
        return (
            "the box. Name four with --columns xmin=NAME,ymin=NAME,xmax=NAME,ymax=NAME (or x,y,w,h "
            "or cx,cy,w,h), or one of four numbers with xyxy=NAME, xywh=NAME or cxcywh=NAME"
        )
    if "angle" in roles:
        return (
            f"the angle's unit. Give --columns angle_radians={roles['angle']} or "
            f"angle_degrees={roles['angle']}, or angle_radians= if the boxes are upright"
        )
    return ""
