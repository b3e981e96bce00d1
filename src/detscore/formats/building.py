"""Builds the tables from what a reader found. Every format but COCO's ends here."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from detscore.formats.coco.extras import Extras
from detscore.formats.joining.file_names import without_extension
from detscore.formats.joining.keys import as_numbers, find_keys, look_up, look_up_loosely
from detscore.formats.joining.labels import Labels
from detscore.formats.joining.naming import class_names, distinct_names, plain_name, tidy_name
from detscore.formats.joining.units import LARGEST_SHARE
from detscore.formats.options import ReadOptions
from detscore.tables.arrays import Bools, Floats, Ints, recoded
from detscore.tables.catalogs import (
    Classes,
    Images,
    Key,
    in_key_order,
    key_order,
    known_sizes,
    reordered,
)
from detscore.tables.detections import GroundTruth, ImageClasses, Predictions
from detscore.tables.errors import InputError, LooksPredicted, listed, quoted
from detscore.tables.sources import Source


@dataclass(kw_only=True)
class Draft:
    """Rows that know their images and classes only by name or number."""

    source: Source
    image: Labels
    """The values name every image, with or without rows: a file name, or its stem."""
    label: Labels
    shapes: dict[str, Any]
    """`boxes_xywh`, and any of the tables' other shapes."""
    normalised: bool = False
    score: Floats | None = None
    area: Floats | None = None
    difficult: Bools | None = None
    crowd: Bools | None = None
    verified: ImageClasses | None = None
    file_names: Sequence[str | None] | None = None
    sizes: Floats | None = None
    folders: Sequence[str] = ()
    has_ids: bool = False
    """If so, the images' values are their keys as they stand."""
    image_attributes: Extras | None = None
    names: Mapping[Key, str] | None = None
    """The class list that came with the files."""
    class_facts: Mapping[str, Any] = field(default_factory=dict)
    """Attributes that every class has."""
    notes: list[str] = field(default_factory=list)


def truth_of(draft: Draft, options: ReadOptions) -> GroundTruth:
    if draft.score is not None and len(draft.score):
        raise LooksPredicted(
            f"{draft.source.name} holds scores, so it looks like predictions. "
            "Give the ground truth first."
        )
    if not draft.image.values:
        raise InputError(f"{draft.source.name} has no images, so there is nothing to score.")
    images, new_image = _ordered_images(draft)
    given = options.get("names")
    classes, new_label = _classes(draft, draft.names if given is None else class_names(given))
    if not classes.declared and (twins := _alike(classes.names)):
        draft.notes.append(
            f"The classes {listed(twins)} are scored apart. Pool them with --rename."
        )
    unflagged = np.zeros(len(draft.image.codes), bool)
    truth = GroundTruth(
        images=images,
        classes=classes,
        image=recoded(draft.image.codes, new_image),
        label=recoded(draft.label.codes, new_label),
        area=np.full(len(unflagged), np.nan) if draft.area is None else draft.area,
        crowd=unflagged if draft.crowd is None else draft.crowd,
        difficult=unflagged if draft.difficult is None else draft.difficult,
        marked_ignore=unflagged,
        verified=draft.verified
        and ImageClasses(new_image[draft.verified.image], new_label[draft.verified.label]),
        **_shared_columns(draft),
    )
    boxes = truth.boxes_xywh
    advice = " For another layout, give --gt-format." * truth.source.format.startswith("text")
    if not truth.smallest_side >= 0:
        is_negative = (boxes[:, 2] < 0) | (boxes[:, 3] < 0)
        truth.refuse(is_negative, f"has a box of negative width or height.{advice}")
    if truth.normalised:
        truth.refuse(
            np.abs(boxes).max(axis=1) > LARGEST_SHARE,
            "has coordinates far outside 0..1, where the other rows are normalised.",
        )
    return truth


def predictions_of(draft: Draft) -> Predictions:
    """With images and classes of their own, not yet joined to any ground truth."""
    if draft.score is None and len(draft.image.codes):
        raise without_scores(draft.source.describe(0))
    classes, label = Classes.of_ids(draft.label.values), draft.label.codes
    if draft.names is not None:
        classes, new_label = _classes(draft, draft.names)
        label = recoded(label, new_label)
    return Predictions(
        images=replace(Images.of_keys(draft.image.values), has_ids=False),
        classes=classes,
        image=draft.image.codes,
        label=label,
        score=np.empty(0) if draft.score is None else np.ascontiguousarray(draft.score),
        **_shared_columns(draft),
    )


def without_scores(place: str) -> InputError:
    return InputError(
        f"{place} has no score, and mAP ranks predictions by confidence. Save them with their "
        "scores: save_txt=True save_conf=True (or save_json=True) in Ultralytics, --save-conf in "
        "YOLOv5."
    )


def _alike(names: Sequence[str]) -> list[str]:
    """Those that differ from another only as "Cat" does from "cat"."""
    counts = Counter(map(plain_name, names))
    return [name for name in names if counts[plain_name(name)] > 1]


def _shared_columns(draft: Draft) -> dict[str, Any]:
    notes = tuple(draft.notes)
    return {"source": draft.source, "notes": notes, "normalised": draft.normalised, **draft.shapes}


def _keys_and_file_names(draft: Draft) -> tuple[Sequence[Key], Sequence[str | None]]:
    names = draft.image.values
    if draft.has_ids:
        return names, draft.file_names or [None] * len(names)
    stems = list(map(without_extension, names))
    file_names = draft.file_names or [
        name if name != stem else None for name, stem in zip(names, stems, strict=True)
    ]
    keys = stems if len(set(stems)) == len(stems) else names
    numbers = as_numbers(keys)
    # Files called 1, 2 and 10 rank as those ids do in a COCO file.
    are_ids = str not in map(type, numbers) and list(map(str, numbers)) == keys
    return numbers if are_ids else keys, file_names


def _ordered_images(draft: Draft) -> tuple[Images, Ints]:
    """The images in key order, and the new place of each."""
    keys, file_names = _keys_and_file_names(draft)
    order = key_order(keys)
    sizes = np.full((len(keys), 2), np.nan) if draft.sizes is None else draft.sizes
    images = Images(
        reordered(keys, order),
        reordered(file_names, order),
        known_sizes(sizes.take(order, axis=0)),
        {} if draft.image_attributes is None else draft.image_attributes.chosen(order),
        has_ids=draft.has_ids,
        folders=draft.folders,
    )
    return images, np.argsort(order).astype(np.int32)


def _classes(draft: Draft, names: Mapping[Key, str] | None) -> tuple[Classes, Ints]:
    """The classes, and the place among them of each that the rows use."""
    used = [key if isinstance(key, int) else tidy_name(key) for key in draft.label.values]
    ids = in_key_order(list({*used}) if names is None else list(names))
    if used and not ids:
        raise InputError("--names lists no classes.")
    spelled = [str(key) if names is None else names[key] for key in ids]
    found = find_keys(used, ids)
    # A listed id may itself have odd spaces.
    found = np.where((exact := look_up(draft.label.values, ids)) >= 0, exact, found)
    if not all(isinstance(key, int) for key in used):
        by_name = look_up_loosely(used, spelled, plain_name)
        found = np.where(by_name >= 0, by_name, found)
    if (found < 0).any():
        origin = draft.source.class_origin if names is draft.names else ""
        code = int(found.argmin())
        rows = np.flatnonzero(draft.label.codes == code)
        place = draft.source.describe(int(rows[0])) if len(rows) else draft.source.name
        raise InputError(
            f"{place} has the class {quoted(used[code])}, which is not among the {len(ids)} "
            f"listed{origin} ({listed(spelled)}). Give the right list with --names."
        )
    spelled = distinct_names(spelled, ids, {ids[at] for at in found.tolist()})
    facts = {name: [value] * len(ids) for name, value in draft.class_facts.items()}
    return Classes(ids, spelled, names is not None, facts), found
