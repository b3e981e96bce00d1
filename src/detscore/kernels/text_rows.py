"""Splits text into rows of fields, at line ends and blanks.

The text ends with a line end and then `json_values.PADDING` zero bytes, so no loop over a row
tests for the end.
"""

import cython

if not cython.compiled:
    from detscore.kernels.json_values import read_number
    from detscore.kernels.views import (
        NAN,
        Bytes,
        Ints,
        Longs,
        OutFloats,
        OutInts,
        OutLongs,
        Size,
        Text,
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skip_blanks(text: Text, at: Size) -> Size:
    while text[at] <= 32 and text[at] not in b"\r\n":
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skip_field(text: Text, at: Size) -> Size:
    while text[at] > 32:
        at += 1
    return at


@cython.cfunc
@cython.with_gil
@cython.exceptval(check=False)
def _python_float(text: Text, start: Size, stop: Size) -> float:
    try:
        return float(bytes(text[start:stop]))
    except ValueError:
        return NAN


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _loose_number(text: Text, start: Size, stop: Size) -> float:
    """The spellings that JSON forbids, such as 007, .5 and +1. NaN for a word."""
    at: Size
    for at in range(start, stop):
        if text[at] not in b"0123456789+-.eE":
            return NAN
    at = start
    while text[at] == ord("0") and text[at + 1] in b"0123456789":
        at += 1
    value: float = 0
    if at > start and read_number(text, at, cython.address(value)) == stop:
        return value
    return _python_float(text, start, stop)


def split_rows(
    block: Bytes,
    file_stops: Longs,
    values: OutFloats,
    offsets: OutLongs,
    starts: OutLongs,
    files: OutInts,
    lines: OutInts,
    worded: OutInts,
) -> int:
    """Returns the number of rows. Blank lines and those that begin with "# " are no rows.

    Row `i` begins at `starts[i]`, and its fields are `values[offsets[i]:offsets[i + 1]]`, with NaN
    for words. `worded[i]` counts its fields up to the last word.
    """
    text: Text = cython.address(block[0])
    row: Size = 0
    count: Size = 0
    at: Size = 0
    value: float = 0
    with cython.nogil:
        offsets[0] = 0
        for file in range(file_stops.shape[0]):
            line: Size = 0
            while at < file_stops[file]:
                line += 1
                at = _skip_blanks(text, at)
                if text[at] == ord("#") and text[at + 1] <= 32:
                    while text[at] not in b"\r\n":
                        at += 1
                if text[at] > 32:
                    starts[row], files[row], lines[row], worded[row] = at, file, line, 0
                    while text[at] > 32:
                        stop: Size = -1
                        if text[at] in b"0123456789-":
                            stop = read_number(text, at, cython.address(value))
                        if stop < 0 or text[stop] > 32:
                            stop = _skip_field(text, at)
                            value = _loose_number(text, at, stop)
                            if value != value:
                                worded[row] = count + 1 - offsets[row]
                        values[count] = value
                        count += 1
                        at = _skip_blanks(text, stop)
                    row += 1
                    offsets[row] = count
                at += 1 + (text[at] == ord("\r") and text[at + 1] == ord("\n"))
    return row


def field_spans(
    block: Bytes, row_starts: Longs, firsts: Ints, ends: Ints, starts: OutLongs, stops: OutLongs
) -> None:
    """Where the fields from `firsts[i]` up to `ends[i]` lie in the text, for each row."""
    text: Text = cython.address(block[0])
    with cython.nogil:
        for row in range(row_starts.shape[0]):
            at: Size = row_starts[row]
            starts[row] = at
            field: Size
            for field in range(ends[row]):
                at = _skip_blanks(text, at)
                if field == firsts[row]:
                    starts[row] = at
                at = _skip_field(text, at)
            stops[row] = at
