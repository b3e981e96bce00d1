# cython: c_string_encoding=ascii
"""Turns lists of Python objects into columns. These loops hold the GIL.

The time goes into fetching the objects from memory. So they ask for them ahead of time, and look
at numbers by address, since counting a reference to each would write to it.
"""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.views import (
        POLYGONS,
        RUN_LIST,
        RUN_STRING,
        Anything,
        CString,
        FloatPointer,
        Long,
        LongPointer,
        OutBytes,
        OutFloatRows,
        OutFloats,
        OutInts,
        OutLongRows,
        OutLongs,
        PyLong_AsLongLongAndOverflow,
        Size,
        Void,
        memcpy,
        prefetch,
    )

    # What the macros that python_values.pxd declares come to.
    address_in, float_at = list.__getitem__, float

    def is_float(value: Anything) -> bool:
        return type(value) is float


# The layouts in which `read_dicts` fills a column. A positive one is so many floats a row.
OBJECTS = cython.declare(Long, 0)
INTEGERS = cython.declare(Long, -1)

NESTING = frozenset({list, tuple, np.ndarray})


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _ask_ahead(items: list[Any], row: Size) -> Void:
    prefetch(address_in(items, min(row + 8, len(items) - 1)))


@cython.cfunc
@cython.inline
def _store_integer(value: Any, out: LongPointer) -> cython.bint:
    if type(value) is not int:
        return False
    overflow = cython.declare(cython.int)
    out[0] = PyLong_AsLongLongAndOverflow(value, cython.address(overflow))
    return not overflow


@cython.cfunc
@cython.inline
def _store_number(value: Anything, out: FloatPointer) -> cython.bint:
    if is_float(value):
        out[0] = float_at(value)
        return True
    whole: Long = 0
    is_whole: cython.bint = _store_integer(cython.cast(object, value), cython.address(whole))
    out[0] = whole
    return is_whole


@cython.cfunc
@cython.inline
def _store_numbers(value: Any, width: Size, out: FloatPointer) -> cython.bint:
    if width == 1:
        return _store_number(cython.cast(Anything, value), out)
    if type(value) is not list or len(cython.cast(list, value)) != width:
        return False
    for index in range(width):  # noqa: SIM110 (a generator is slow)
        if not _store_number(address_in(value, index), out + index):
            return False
    return True


def read_dicts(records: list[Any], names: list[str], columns: list[Any], present: OutInts) -> int:
    """Fills each field's column in one pass: a list, or an array of 64-bit integers or floats.

    Returns a bit for each field whose column is None, or too narrow a type for some value. Sets
    bit `field` of `present[row]` for every field, and gives a record that is no dict -1.
    """
    count: Size = len(records)
    fields: dict[Any, Any] = {name: index for index, name in enumerate(names)}
    layouts: OutLongs = np.zeros(len(names), np.int64)
    addresses: OutLongs = np.zeros(len(names), np.int64)
    unfilled: Size = 0
    for field in range(len(names)):
        column = columns[field]
        if column is None:
            unfilled |= 1 << field
        elif isinstance(column, np.ndarray):
            layouts[field] = INTEGERS if column.dtype == np.int64 else column[:1].size
            addresses[field] = column.ctypes.data
    # Records mostly have the same key objects in the same order, which spares the look-up.
    usual_keys: list[Any] = [None] * 16
    usual_fields: OutLongs = np.full(16, -1, np.int64)
    for row in range(count):
        _ask_ahead(records, row)
        record = records[row]
        if not isinstance(record, dict):
            present[row] = -1
            continue
        place: Size = 0
        for key, value in cython.cast(dict, record).items():
            place = (place + 1) & 15
            if key is not usual_keys[place]:
                usual_keys[place], usual_fields[place] = key, fields.get(key, -1)
            field = usual_fields[place]
            if field < 0 or value is None:
                continue
            present[row] |= 1 << field
            if unfilled >> field & 1:
                continue
            layout: Long = layouts[field]
            fits: cython.bint = True
            if layout == OBJECTS:
                columns[field][row] = value
            elif layout == INTEGERS:
                fits = _store_integer(value, cython.cast(LongPointer, addresses[field]) + row)
            else:
                out: FloatPointer = cython.cast(FloatPointer, addresses[field])
                fits = _store_numbers(value, layout, out + row * layout)
            unfilled |= (not fits) << field
    return unfilled


def number_values(values: list[Any], codes: OutInts) -> list[Any]:
    """Gives equal values one code, and returns the distinct ones."""
    numbers: dict[Any, int] = {}
    for row in range(len(values)):
        code = numbers.get(values[row])
        if code is None:
            code = numbers[values[row]] = len(numbers)
        codes[row] = code
    return list(numbers)


@cython.cfunc
def _as_list(value: Any) -> list[Any]:
    plain = type(value) is list and not (value and type(value[0]) in NESTING)
    numbers: list[Any] = value if plain else np.ravel(value).tolist()
    return numbers


def as_lists(values: list[Any], lengths: OutLongs) -> list[Any]:
    """Each list, nested list or array as one flat list. None counts as empty."""
    lists = [_as_list([] if value is None else value) for value in values]
    for row in range(len(lists)):
        lengths[row] = len(lists[row])
    return lists


def copy_numbers(lists: list[Any], numbers: OutFloats) -> None:
    """One list after another, for as long as there is room."""
    count: Size = 0
    for row in range(len(lists)):
        _ask_ahead(lists, row)
        each: list[Any] = lists[row]
        index: Size = 0
        while index < len(each) and count < numbers.shape[0]:
            if not _store_number(address_in(each, index), cython.address(numbers[count])):
                numbers[count] = float(each[index])
            index += 1
            count += 1


def copy_strings(strings: list[Any], characters: OutBytes) -> None:
    """ASCII texts or bytes, one after another, while `characters` has room and one to spare."""
    count: Size = 0
    for row in range(len(strings)):
        _ask_ahead(strings, row)
        each = strings[row]
        size: Size = len(each)
        if count + size < characters.shape[0]:
            memcpy(cython.address(characters[count]), cython.cast(CString, each), size)
            count += size


def split_masks(
    values: list[Any], encode: Any, forms: OutBytes, sizes: OutFloatRows, lengths: OutLongRows
) -> tuple[list[Any], list[Any]]:
    """The run-length strings, and the lists of numbers. `encode` takes the bitmaps.

    `lengths[0]` gets each row's number of characters, and `lengths[1]` its count of numbers.
    """
    strings: list[Any] = []
    lists: list[Any] = []
    for row in range(len(values)):
        _ask_ahead(values, row)
        value = values[row]
        if value is None:
            continue
        if isinstance(value, (list, tuple)):
            forms[row] = POLYGONS
            for polygon in value if not value or hasattr(value[0], "__len__") else [value]:
                numbers = _as_list(polygon)
                lists += [len(numbers)], numbers
                lengths[1, row] += 1 + len(numbers)
            continue
        if not isinstance(value, dict):
            value = encode(value)
        sizes[row, 0], sizes[row, 1] = value["size"]
        counts = value["counts"]
        if isinstance(counts, (str, bytes)):
            forms[row] = RUN_STRING
            strings.append(counts)
            lengths[0, row] = len(counts)
        else:
            forms[row] = RUN_LIST
            lists.append(_as_list([] if counts is None else counts))
            lengths[1, row] = len(lists[len(lists) - 1])
    return strings, lists
