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
        FloatPointer,
        Longs,
        OutBytes,
        OutFloatRows,
        OutFloats,
        OutInts,
        OutLongs,
        Size,
    )

EXACT_INTEGERS: Any = cython.declare(object, 2**53)


@cython.cfunc
@cython.inline
def _plain_number(value: Any) -> float:
    """NaN for anything but a float, or an int that a float holds exactly."""
    number: float = NAN
    if type(value) is float or (type(value) is int and abs(value) < EXACT_INTEGERS):
        number = value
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


def read_dicts(
    records: list[Any], names: list[str], widths: Longs, present: OutInts
) -> dict[str, Any]:
    """An (N, width) array for each field that always holds so many plain numbers.

    One pass, since the time goes into fetching the objects from memory. It sets bit `field` of
    `present[row]` for every field, and gives a record that is no dict -1.
    """
    count: Size = len(records)
    fields: dict[Any, Any] = {name: index for index, name in enumerate(names)}
    columns = [np.zeros(count * widths[index] + 1) for index in range(len(names))]
    addresses: Longs = np.array([column.ctypes.data for column in columns], np.int64)
    irregular: Size = sum([1 << index for index in range(len(names)) if widths[index] == 0])
    for row in range(count):
        record = records[row]
        if not isinstance(record, dict):
            present[row] = -1
            continue
        for key, value in cython.cast(dict, record).items():
            number = fields.get(key)
            if number is None or value is None:
                continue
            field: Size = number
            present[row] |= 1 << field
            if not irregular >> field & 1:
                out: FloatPointer = cython.cast(FloatPointer, addresses[field])
                if not _store_plain(value, widths[field], out + row * widths[field]):
                    irregular |= 1 << field
    return {
        names[index]: columns[index][: count * widths[index]].reshape(count, widths[index])
        for index in range(len(names))
        if not irregular >> index & 1
    }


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


def flatten_numbers(values: list[Any], lengths: OutLongs) -> Any:
    """All the numbers of a list of lists or arrays, in one array. None counts as empty."""
    flat: OutFloats = np.empty(4 * len(values) + 64)
    count: Size = 0
    for row in range(len(values)):
        value = values[row]
        if value is None:
            lengths[row] = 0
            continue
        numbers = _as_list(value)
        lengths[row] = len(numbers)
        if count + lengths[row] > flat.shape[0]:
            flat = np.concatenate([flat, np.empty(count + lengths[row])])
        for number in numbers:
            flat[count] = float(number)
            count += 1
    return np.asarray(flat)[:count]


def split_masks(
    values: list[Any], encode: Any, forms: OutBytes, sizes: OutFloatRows, lengths: OutLongs
) -> tuple[bytes, list[Any]]:
    """The run-length strings, joined, and each row's numbers. `encode` takes the bitmaps."""
    strings: list[bytes] = []
    numbers: list[Any] = [None] * len(values)
    for row in range(len(values)):
        value = values[row]
        if value is None:
            continue
        if isinstance(value, (list, tuple)):
            forms[row] = POLYGONS
            flat: list[Any] = []
            for polygon in value if not value or hasattr(value[0], "__len__") else [value]:
                coordinates = _as_list(polygon)
                flat.append(len(coordinates))
                flat.extend(coordinates)
            numbers[row] = flat
            continue
        if not isinstance(value, dict):
            value = encode(value)
        sizes[row, 0], sizes[row, 1] = value["size"]
        counts = value["counts"]
        if isinstance(counts, str):
            counts = counts.encode()
        if isinstance(counts, bytes):
            forms[row] = RUN_STRING
            lengths[row] = len(counts)
            strings.append(counts)
        else:
            forms[row] = RUN_LIST
            numbers[row] = counts
    return b"".join(strings), numbers
