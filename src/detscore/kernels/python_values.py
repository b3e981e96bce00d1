"""Turns lists of Python objects into columns. These loops hold the GIL."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.views import (
        POLYGONS,
        RUN_LIST,
        RUN_STRING,
        OutBytes,
        OutFloatRows,
        OutFloats,
        OutInts,
        OutLongs,
        Size,
    )


def transpose(records: list[Any], fields: dict[str, int], present: OutInts) -> dict[int, list[Any]]:
    """A list for each field that occurs, with None where it does not.

    Sets bit `field` of `present[row]`. A record that is no dict gets -1.
    """
    count: Size = len(records)
    columns: list[Any] = [None] * len(fields)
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
            if columns[field] is None:
                columns[field] = [None] * count
            cython.cast(list, columns[field])[row] = value
    return {index: column for index, column in enumerate(columns) if column is not None}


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
