"""Turns lists of Python objects into columns. These loops hold the GIL."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.views import (
        NAN,
        POLYGONS,
        RUN_LIST,
        RUN_STRING,
        CString,
        FloatPointer,
        Longs,
        OutBytes,
        OutFloatRows,
        OutFloats,
        OutInts,
        OutLongRows,
        OutLongs,
        PyLong_AsLongLongAndOverflow,
        Size,
        fabs,
        memcpy,
    )

EXACT_INTEGERS = cython.declare(cython.double, 2.0**53)


@cython.cfunc
@cython.inline
def _plain_number(value: Any) -> float:
    """NaN for anything but a float, or an int that a float holds exactly."""
    number: float = NAN
    if type(value) is float:
        number = value
    elif type(value) is int:
        overflow = cython.declare(cython.int)
        number = PyLong_AsLongLongAndOverflow(value, cython.address(overflow))
        if overflow or fabs(number) >= EXACT_INTEGERS:
            number = NAN
    return number


@cython.cfunc
@cython.inline
def _store_plain(value: Any, width: Size, out: FloatPointer) -> cython.bint:
    if width == 1:
        out[0] = _plain_number(value)
        return bool(out[0] == out[0])
    if type(value) is not list or len(cython.cast(list, value)) != width:
        return False
    for index in range(width):
        out[index] = _plain_number(cython.cast(list, value)[index])
        if out[index] != out[index]:
            return False
    return True


def read_dicts(records: list[Any], names: list[str], columns: list[Any], present: OutInts) -> int:
    """Fills the (N, width) `columns` of the fields that always hold so many plain numbers.

    Returns a bit for each of the others.

    One pass, since the time goes into fetching the objects from memory. It sets bit `field` of
    `present[row]` for every field, and gives a record that is no dict -1.
    """
    count: Size = len(records)
    fields: dict[Any, Any] = {name: index for index, name in enumerate(names)}
    widths: Longs = np.array([column.shape[1] for column in columns], np.int64)
    addresses: Longs = np.array([column.ctypes.data for column in columns], np.int64)
    irregular: Size = sum([1 << index for index in range(len(names)) if widths[index] == 0])
    # Records mostly have the same key objects in the same order, which spares the look-up.
    usual_keys: list[Any] = [None] * 16
    usual_fields: OutLongs = np.full(16, -1, np.int64)
    for row in range(count):
        record = records[row]
        if not isinstance(record, dict):
            present[row] = -1
            continue
        place: Size = 0
        for key, value in cython.cast(dict, record).items():
            place = (place + 1) & 15
            if key is not usual_keys[place]:
                usual_keys[place], usual_fields[place] = key, fields.get(key, -1)
            field: Size = usual_fields[place]
            if field < 0 or value is None:
                continue
            present[row] |= 1 << field
            if not irregular >> field & 1:
                out: FloatPointer = cython.cast(FloatPointer, addresses[field])
                if not _store_plain(value, widths[field], out + row * widths[field]):
                    irregular |= 1 << field
    return irregular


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
    plain = type(value) is list and not (value and type(value[0]) in (list, tuple))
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
    for each in lists:
        for number in cython.cast(list, each):
            if count < numbers.shape[0]:
                numbers[count] = float(number)
                count += 1


def copy_strings(strings: list[Any], characters: OutBytes) -> None:
    """One after another, for as long as `characters` has room and one to spare."""
    count: Size = 0
    for each in strings:
        string: bytes = str(each).encode("ascii") if isinstance(each, str) else bytes(each)
        if count + len(string) < characters.shape[0]:
            memcpy(cython.address(characters[count]), cython.cast(CString, string), len(string))
            count += len(string)


def split_masks(
    values: list[Any], encode: Any, forms: OutBytes, sizes: OutFloatRows, lengths: OutLongRows
) -> tuple[list[Any], list[Any]]:
    """The run-length strings, and the lists of numbers. `encode` takes the bitmaps.

    `lengths[0]` gets each row's number of characters, and `lengths[1]` its count of numbers.
    """
    strings: list[Any] = []
    lists: list[Any] = []
    for row in range(len(values)):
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
