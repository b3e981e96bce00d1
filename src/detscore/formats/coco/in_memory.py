"""Takes COCO records from memory: a document, a list of dicts, columns or an (N, 7) array."""

from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from detscore.formats.coco.extras import ColumnExtras, DictExtras, Extras
from detscore.formats.coco.json_documents import no_annotations
from detscore.formats.coco.records import Document, Records, wrong_value
from detscore.formats.coco.schema import IMAGES, RECORD_KEYS, Kind, Schema
from detscore.formats.joining.labels import Labels
from detscore.formats.memory.arrays import CONVERSION_ERRORS, as_array
from detscore.kernels.python_values import as_lists, copy_numbers, read_dicts
from detscore.tables.arrays import Floats, Ints, concatenated, zeroed
from detscore.tables.errors import InputError, quoted
from detscore.tables.ragged import Ragged, copied_rows
from detscore.tables.sources import Source

FORMAT = "COCO records"


def document_in_memory(given: Any, name: str, schema: Schema) -> Document:
    if not isinstance(given, Mapping) or RECORD_KEYS & given.keys():
        return Document(name, records_in_memory(given, Source(name, FORMAT), schema))
    if given.get("annotations") is None:
        raise no_annotations(name, list(given))
    annotations = records_in_memory(
        given["annotations"], Source(name, FORMAT, "annotations"), schema
    )
    images = given.get("images")
    if images is not None:
        images = records_in_memory(images, Source(name, FORMAT, "images"), IMAGES)
    return Document(name, annotations, images, given.get("categories"))


def records_in_memory(given: Any, source: Source, schema: Schema) -> Records:
    if isinstance(given, Mapping):
        return _from_columns(given, source, schema)
    if isinstance(given, list | tuple) and not (given and isinstance(given[0], list | tuple)):
        return _from_dicts(given if type(given) is list else list(given), source, schema)
    try:
        rows = as_array(given, np.float64)
    except CONVERSION_ERRORS:
        rows = np.empty(())
    if rows.shape[1:] != (7,) and rows.shape != (0,):
        found = f"an array of shape {rows.shape}" if rows.ndim else f"a {type(given).__name__}"
        raise InputError(
            f"{source.name} is {found}. Give a path, a COCO dict, a list of dicts, a dict of "
            "columns, or an (N, 7) array of image_id, x, y, width, height, score, category_id."
        )
    rows = rows.reshape(-1, 7)
    columns = {"image_id": rows[:, 0], "bbox": rows[:, 1:5], "score": rows[:, 5]}
    return _from_columns({**columns, "category_id": rows[:, 6]}, source, schema)


def _from_dicts(dicts: list[Any], source: Source, schema: Schema) -> Records:
    present = np.zeros(len(dicts), np.int32)
    rooms = {name: _room(name, schema, dicts) for name in schema.names}
    unfilled = read_dicts(dicts, schema.names, list(rooms.values()), present)
    if present.min(initial=0) < 0:
        row = int(present.argmin())
        raise InputError(f"{source.describe(row)} must be a dict, not {quoted(dicts[row])}.")

    def column(name: str) -> Any:
        room = rooms.pop(name)
        if unfilled & schema.bits[name]:
            room = list(map(dict.get, dicts, repeat(name)))
        elif schema.kinds[name] in (Kind.NUMBER, Kind.BOX):
            return room
        return _convert(room, name, source, schema)

    others = DictExtras(dicts.copy(), schema.names) if schema.keep_others else None
    return _records(column, present, others, source, schema)


def _room(name: str, schema: Schema, dicts: list[Any]) -> Any:
    """For the values that the first record leads us to expect. The rest take a second pass."""
    first = dicts[0].get(name) if dicts and isinstance(dicts[0], dict) else None
    kind = schema.kinds[name]
    if kind is Kind.NUMBER:
        return zeroed((len(dicts),))
    if first is None or not schema.wanted & schema.bits[name]:
        return None
    if kind is Kind.BOX:
        return zeroed((len(dicts), 4))
    if kind is Kind.LABEL and type(first) is int:
        return zeroed((len(dicts),), np.int64)
    return [None] * len(dicts)


def _from_columns(given: Mapping[str, Any], source: Source, schema: Schema) -> Records:
    lengths = {name: _length(column) for name, column in given.items()}
    if len(set(lengths.values())) != 1 or None in lengths.values():
        raise InputError(
            f"{source.name}: columns must be lists or arrays of one length: {lengths}."
        )
    columns = {name: given[name] for name in schema.names if name in given}
    present = np.full(
        len(next(iter(given.values()))), sum(map(schema.bits.__getitem__, columns)), np.int32
    )
    others = ColumnExtras({name: column for name, column in given.items() if name not in columns})

    def column(name: str) -> Any:
        return _convert(columns[name], name, source, schema)

    return _records(column, present, others if schema.keep_others else None, source, schema)


def _length(column: Any) -> int | None:
    try:
        return None if isinstance(column, str | bytes | Mapping) else len(column)
    except TypeError:
        return None


def _records(
    column: Callable[[str], Any],
    present: Ints,
    others: Extras | None,
    source: Source,
    schema: Schema,
) -> Records:
    columns: dict[str, Any] = {}
    wanted, occurring = schema.wanted, int(np.bitwise_or.reduce(present))
    # The box comes before the shapes that a missing one is derived from.
    for name, kind in schema.kinds.items():
        if schema.bits[name] & wanted & occurring:
            columns[name] = column(name)
        if kind is Kind.BOX:
            if isinstance(columns.get(name), Ragged):
                present[columns[name].lengths == 0] &= ~schema.bits[name]
                columns[name] = _fixed_boxes(columns[name], source, schema)
            if not np.bitwise_and.reduce(present) & schema.bits[name]:
                wanted = schema.everything
    return Records(source, schema, present, columns, others)


def _fixed_boxes(lists: Ragged, source: Source, schema: Schema) -> Floats:
    """(N, 4) from compact lists, with zeros for the empty lists that stand for no box."""
    lengths = lists.lengths
    full = lengths == 4
    if full.all():
        return lists.values.reshape(-1, 4)
    wrong = ~full & (lengths > 0)
    if wrong.any():
        row = int(wrong.argmax())
        raise wrong_value(source, row, schema, "bbox", quoted(lists.row(row).tolist()))
    boxes = np.zeros((len(lists), 4))
    boxes[full] = lists.values.reshape(-1, 4)
    return boxes


def _convert(column: Any, name: str, source: Source, schema: Schema) -> Any:
    convert = CONVERTERS[schema.kinds[name]]
    try:
        return convert(column)
    except CONVERSION_ERRORS:
        # Halving finds the first value at fault without a loop over the rows.
        first, stop = 0, len(column)
        while stop - first > 1:
            middle = (first + stop) // 2
            try:
                convert(column[first:middle])
                first = middle
            except CONVERSION_ERRORS:
                stop = middle
        raise wrong_value(source, first, schema, name, quoted(column[first])) from None


def _scalars(column: Any) -> Floats:
    return concatenated([as_array(column, np.float64).reshape(len(column))])


def _lists(column: Any) -> Ragged:
    if not isinstance(column, list | tuple) and (rows := as_array(column)).dtype != object:
        return copied_rows(rows)
    lengths = np.empty(len(column), np.int64)
    lists = as_lists(list(column), lengths)
    numbers = zeroed((int(lengths.sum()),))
    copy_numbers(lists, numbers)
    return Ragged.from_lengths(numbers, lengths)


def _labels(column: Any) -> Labels:
    return Labels.of(
        column if isinstance(column, list | tuple) else as_array(column).reshape(len(column))
    )


def _masks(column: Any) -> Any:
    from detscore.formats.memory.mask_values import masks_from_values

    return masks_from_values(column)


def _values(column: Any) -> Sequence[Any]:
    return column if isinstance(column, list) else np.asarray(column, object).tolist()


CONVERTERS: dict[Kind, Callable[[Any], Any]] = {
    Kind.NUMBER: _scalars,
    Kind.BOX: _lists,
    Kind.NUMBERS: _lists,
    Kind.LABEL: _labels,
    Kind.TEXT: _values,
    Kind.MASK: _masks,
}
