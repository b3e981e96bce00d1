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


def count_lines_and_fields(text: Bytes) -> tuple[int, int]:
    """Exactly as `split_lines` finds them, in text that ends with a line feed and no padding."""
    lines: Size = text.shape[0] > 0
    fields: Size = 0
    with cython.nogil:
        at: Size
        for at in range(text.shape[0] - 1):  # No branches, so that many bytes are tested at once.
            lines += (text[at] == 10) | ((text[at] == 13) & (text[at + 1] != 10))
            fields += (text[at] > 32) & (text[at + 1] <= 32)
    return lines, fields


def split_lines(
    block: Bytes,
    file_offsets: Longs,
    first_field: Size,
    values: OutFloats,
    field_stops: OutLongs,
    starts: OutLongs,
    worded: OutInts,
    line_counts: OutInts,
) -> None:
    """Splits the files that lie between `file_offsets`, and counts the lines of each.

    Their fields go into `values` from `first_field` on, with NaN for words. Line `i` begins at
    `starts[i]`, its fields end at `field_stops[i]`, and `worded[i]` counts them to the last word.
    """
    text: Text = cython.address(block[0])
    line: Size = 0
    count: Size = first_field
    at: Size = file_offsets[0]
    value: float = 0
    with cython.nogil:
        for file in range(line_counts.shape[0]):
            first_line: Size = line
            while at < file_offsets[file + 1]:
                at = _skip_blanks(text, at)
                starts[line], worded[line], first_field = at, 0, count
                while text[at] > 32:
                    stop: Size = -1
                    if text[at] in b"0123456789-":
                        stop = read_number(text, at, cython.address(value))
                    if stop < 0 or text[stop] > 32:
                        stop = _skip_field(text, at)
                        value = _loose_number(text, at, stop)
                        if value != value:
                            worded[line] = count + 1 - first_field
                    values[count] = value
                    count += 1
                    at = _skip_blanks(text, stop)
                field_stops[line] = count
                line += 1
                at += 1 + (text[at] == ord("\r") and text[at + 1] == ord("\n"))
            line_counts[file] = line - first_line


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
