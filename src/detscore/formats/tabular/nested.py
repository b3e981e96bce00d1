"""Cells that hold several numbers: boxes, keypoints and masks, as lists or as text."""

import json

import numpy as np
import pyarrow as pa

from detscore.formats.coco.schema import Kind, Schema
from detscore.formats.tabular.buffers import (
    even_rows,
    filled_in,
    is_list,
    is_number_list,
    is_text,
    lists_of,
    offsets_in,
    texts_in,
)
from detscore.formats.tabular.sheet import Sheet
from detscore.kernels.views import POLYGONS, RUN_LIST, RUN_STRING
from detscore.tables.arrays import Floats, zeroed
from detscore.tables.errors import InputError
from detscore.tables.masks import Masks, whole_sizes
from detscore.tables.ragged import Ragged


def number_lists(sheet: Sheet, role: str) -> Ragged:
    """Each row's numbers, from lists of any depth or from text like `[1, 2]`."""
    column = sheet.column(role).combine_chunks()
    if is_text(column.type):
        import pyarrow.compute as pc

        spaced = pc.replace_substring_regex(column, r"[][(),;\s]+", " ")
        trimmed = pc.utf8_trim_whitespace(spaced)
        column = pc.split_pattern(pc.if_else(pc.equal(trimmed, ""), None, trimmed), " ")
    return _ragged(sheet, column, role)


def fixed_lists(sheet: Sheet, role: str, width: int) -> Floats:
    """(N, width), with NaN for an empty cell."""
    if (titles := (sheet.roles[role],)) in sheet.ready.numbers:
        return sheet.ready.numbers[titles]
    column = sheet.column(role)
    chunks = column.chunks if is_number_list(column.type) else [lists_of(number_lists(sheet, role))]
    numbers, start = zeroed((len(sheet), width)), 0

    def fault(row: int) -> InputError:
        return sheet.wrong(role, start + row, f"{width} numbers")

    for chunk in chunks:
        numbers[start : start + len(chunk)] = even_rows(chunk, width, fault)
        start += len(chunk)
    return numbers


def masks_in(sheet: Sheet) -> Masks:
    """From polygons, run lengths with `size` and `counts`, or the JSON text of either."""
    role = "segmentation" if "segmentation" in sheet.roles else "counts"
    column = sheet.column(role).combine_chunks()
    if pa.types.is_struct(column.type):
        parts = dict(zip([field.name for field in column.type], column.flatten(), strict=True))
    elif is_list(column.type):
        parts = {"counts" if role == "counts" else "polygons": column}
    elif role == "segmentation" and _is_json(column):
        return _masks_from_json(sheet, column)
    else:
        parts = {"counts": column}
    none = Masks.none(len(sheet))
    forms, characters, numbers = none.forms, none.characters, none.numbers
    for name in parts.keys() & {"counts", "runs", "polygons"}:
        part = parts[name]
        given = filled_in(part)
        if not given.any():
            continue
        if name == "polygons":
            forms[given], numbers = POLYGONS, _either(numbers, _polygons(sheet, part, role))
        elif is_list(part.type):
            forms[given], numbers = RUN_LIST, _either(numbers, _ragged(sheet, part, role))
        elif is_text(part.type) or "binary" in str(part.type):
            forms[given], characters = RUN_STRING, texts_in(part.cast(pa.large_binary())).compact()
        else:
            raise sheet.wrong(role, int(given.argmax()), Kind.MASK.description)
    sizes = sheet.numbers("image_height", "image_width")
    if "size" in parts:
        stated = _ragged(sheet, parts["size"], role)
        whole = stated.lengths == 2
        sizes[whole] = stated[whole].packed().reshape(-1, 2)
    sizes[forms < RUN_LIST] = 0
    return Masks(forms, whole_sizes(sizes), characters, numbers)


def _ragged(sheet: Sheet, column: pa.Array, role: str) -> Ragged:
    if not is_list(column.type):
        if column.null_count < len(column):
            raise sheet.wrong(role, int(filled_in(column).argmax()), "a list")
        return Ragged.empty(len(column), np.float64)
    offsets = np.arange(len(column) + 1)
    while is_list(column.type):
        offsets, column = offsets_in(column)[offsets], column.flatten()
    values = np.array(
        sheet.floats(column, role, lambda at: np.searchsorted(offsets[1:], at, "right")), np.float64
    )
    return Ragged(values, offsets[:-1], offsets[1:])


def _polygons(sheet: Sheet, column: pa.Array, role: str) -> Ragged:
    """Each polygon after its length. A row holds a list of them, or one as numbers or pairs."""
    rows = _ragged(sheet, column, role)
    inner = offsets_in(column.flatten()) if is_list(column.type.value_type) else None
    if inner is None or (np.diff(inner) == 2).all():
        counts = (rows.lengths > 0).astype(np.int64)
        starts, lengths = rows.starts[counts > 0], rows.lengths[counts > 0]
    else:
        polygons = _ragged(sheet, column.flatten(), role)
        counts, starts, lengths = np.diff(offsets_in(column)), polygons.starts, polygons.lengths
    return Ragged.from_lengths(np.insert(rows.values, starts, lengths), rows.lengths + counts)


def _masks_from_json(sheet: Sheet, column: pa.Array) -> Masks:
    from detscore.formats.coco.in_memory import records_in_memory

    values = []
    for row, text in enumerate(column.to_pylist()):
        try:
            # pandas writes a dict as Python spells it, and run lengths hold no quotes.
            values.append(json.loads((text or "null").replace(": b'", ": '").replace("'", '"')))
        except (ValueError, RecursionError):
            raise sheet.wrong("segmentation", row, Kind.MASK.description) from None
    schema = Schema({"segmentation": Kind.MASK}, keep_others=False)
    records = records_in_memory({"segmentation": values}, sheet.source, schema)
    masks: Masks = records.columns["segmentation"]
    return masks


def _is_json(column: pa.Array) -> bool:
    """Compressed run lengths may hold a bracket, but never a comma."""
    import pyarrow.compute as pc

    return is_text(column.type) and bool(
        pc.any(pc.match_substring_regex(column, r",|^\[+\]+$")).as_py()
    )


def _either(first: Ragged, second: Ragged) -> Ragged:
    """Each row of the second, or of the first where that is empty."""
    if not len(first.values):
        return second
    rows = np.arange(len(first)) + len(first) * (second.lengths > 0)
    return Ragged.concatenate([first, second])[rows].compact()
