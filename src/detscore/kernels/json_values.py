"""Reads or skips one JSON value, accepting what Python's `json` accepts.

Each function takes the position of a value and returns the position after it, or `~position` of
the first byte that cannot be right. The text ends in `PADDING` zero bytes, which fit no rule, so no
loop tests for the end and eight bytes can always be loaded. Loads assume a little-endian machine.
"""

import cython

if not cython.compiled:
    from detscore.kernels.decimals import nearest_double
    from detscore.kernels.views import (
        INFINITY,
        NAN,
        BytePointer,
        Bytes,
        CString,
        FloatPointer,
        Long,
        LongPointer,
        Size,
        Text,
        Word,
        memcpy,
    )

PADDING = 64
MAX_NESTING = 200

_MAX_NESTING = cython.declare(cython.Py_ssize_t, MAX_NESTING)
# These are exact as doubles.
POWERS_OF_TEN = cython.declare(cython.double[23])  # type: ignore[misc, valid-type]
POWERS_OF_TEN[:] = [float(f"1e{power}") for power in range(23)]


def value_span(block: Bytes, at: Size) -> tuple[int, int]:
    """Where the first value from `at` on starts, and the position after it (or `~fault`)."""
    text: Text = cython.address(block[0])
    start: Size = skip_space(text, at)
    return start, skip_value(text, start, 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _eight_bytes(text: Text, at: Size) -> Word:
    word: Word = 0
    memcpy(cython.address(word), text + at, 8)
    return word


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _in_every_byte(byte: Word) -> Word:
    return byte * cython.cast(Word, 0x0101010101010101)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _first_marked(marks: Word) -> Size:
    """The index of the first byte whose top bit is set."""
    return (((marks & (~marks + 1)) >> 7) * cython.cast(Word, 0x0001020304050607)) >> 56


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _string_stops(word: Word) -> Word:
    """Marks quotes, backslashes and control bytes. Only the first mark is reliable."""
    quotes: Word = (word ^ _in_every_byte(ord('"'))) - _in_every_byte(1)
    backslashes: Word = (word ^ _in_every_byte(ord("\\"))) - _in_every_byte(1)
    controls: Word = word - _in_every_byte(32)
    return (quotes | backslashes | controls) & ~word & _in_every_byte(128)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _non_digits(word: Word) -> Word:
    """Marks the bytes that are not digits. Only the first mark is reliable."""
    return ((word + _in_every_byte(70)) | (word - _in_every_byte(48))) & _in_every_byte(128)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _eight_digits(word: Word) -> Word:
    """Joins neighbouring digits into pairs, then fours, then all eight."""
    word -= _in_every_byte(48)
    word = (word * 10 + (word >> 8)) & cython.cast(Word, 0x00FF00FF00FF00FF)
    word = (word * 100 + (word >> 16)) & cython.cast(Word, 0x0000FFFF0000FFFF)
    return (word * 10000 + (word >> 32)) & cython.cast(Word, 0xFFFFFFFF)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_digit(byte: Word) -> cython.bint:
    return byte - 48 < 10


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skip_space(text: Text, at: Size) -> Size:
    while text[at] <= 32 and text[at] in b" \n\r\t":
        at += 1
    return at


def skip_space(text: Text, at: Size) -> Size:
    return _skip_space(text, at)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _skip_word(text: Text, at: Size, word: CString) -> Size:
    length: Size = 0
    while word[length]:
        if text[at + length] != word[length]:
            return ~(at + length)
        length += 1
    return at + length


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_escape(text: Text, at: Size, byte: BytePointer) -> Size:
    """Gives the character if it is printable ASCII; keys and run lengths hold no other."""
    byte[0] = text[at + 1] if text[at + 1] in b'"\\/' else 255
    if text[at + 1] in b'"\\/bfnrt':
        return at + 2
    if text[at + 1] != ord("u"):
        return ~(at + 1)
    code: Size = 0
    place: Size
    for place in range(at + 2, at + 6):
        if text[place] not in b"0123456789abcdefABCDEF":
            return ~place
        code = 16 * code + (text[place] & 15) + 9 * (text[place] >> 6)
    byte[0] = min(code, 255)
    return at + 6


def skip_string(text: Text, at: Size) -> Size:
    escaped = cython.declare(cython.uchar)
    at += 1
    while at >= 0:
        stops: Word = _string_stops(_eight_bytes(text, at))
        if not stops:
            at += 8
            continue
        at += _first_marked(stops)
        if text[at] != ord("\\"):
            return at + 1 if text[at] == ord('"') else ~at
        at = _read_escape(text, at, cython.address(escaped))
    return at


def read_string(text: Text, at: Size, out: BytePointer, length: LongPointer) -> Size:
    """Appends the unescaped string to `out`, which holds `length[0]` bytes and has 8 to spare."""
    if text[at] != ord('"'):
        return ~at
    written: Size = length[0]
    at += 1
    while at >= 0:
        memcpy(out + written, text + at, 8)
        stops: Word = _string_stops(_eight_bytes(text, at))
        if not stops:
            at += 8
            written += 8
            continue
        at += _first_marked(stops)
        written += _first_marked(stops)
        if text[at] != ord("\\"):
            length[0] = written
            return at + 1 if text[at] == ord('"') else ~at
        at = _read_escape(text, at, out + written)
        written += 1
    return at


@cython.cfunc
@cython.with_gil
@cython.exceptval(check=False)
def _python_float(text: Text, start: Size, stop: Size) -> float:
    return float(bytes(text[start:stop]))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_named_number(text: Text, at: Size, value: FloatPointer) -> Size:
    """What Python's `json` writes for floats that are not finite."""
    if text[at] == ord("N"):
        value[0] = NAN
        return _skip_word(text, at, b"NaN")
    negative: cython.bint = text[at] == ord("-")
    value[0] = -INFINITY if negative else INFINITY
    return _skip_word(text, at + negative, b"Infinity")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_exponent(text: Text, at: Size, exponent: LongPointer) -> Size:
    negative: cython.bint = text[at] == ord("-")
    at += text[at] in b"+-"
    if not _is_digit(text[at]):
        return ~at
    magnitude: Size = 0
    while _is_digit(text[at]):
        magnitude = min(10 * magnitude + text[at] - 48, 1 << 30)
        at += 1
    exponent[0] += -magnitude if negative else magnitude
    return at


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _long_decimal(text: Text, start: Size, stop: Size, digits: Word, exponent: Size) -> float:
    """The magnitude of a number that one exact multiplication or division cannot give."""
    first: Size = start
    while text[first] in b"0.":
        first += 1
    last: Size = first
    count: Size = 0
    if stop - first > 19:
        while _is_digit(text[last]) or text[last] == ord("."):
            count += text[last] != ord(".")
            last += 1
    # More than 19 digits have overflowed `digits`.
    value: float = nearest_double(digits, exponent) if digits and count <= 19 else NAN
    return value if value == value else _python_float(text, start, stop)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _scan_number(text: Text, at: Size, value: FloatPointer, convert: cython.bint) -> Size:
    """Inlined with `convert` constant, so that skipping does none of the arithmetic."""
    negative: cython.bint = False
    if text[at] == ord("-"):
        negative = True
        at += 1
    start: Size = at
    digits: Word = 0
    exponent: Long = 0
    if not _is_digit(text[at]):
        return _read_named_number(text, at - negative, value)
    if text[at] == ord("0"):
        at += 1
    else:
        while _is_digit(text[at]):
            digits = 10 * digits + text[at] - 48
            at += 1
    if text[at] == ord("."):
        at += 1
        fraction: Size = at
        while not _non_digits(_eight_bytes(text, at)):
            digits = 100000000 * digits + _eight_digits(_eight_bytes(text, at))
            at += 8
        while _is_digit(text[at]):
            digits = 10 * digits + text[at] - 48
            at += 1
        if at == fraction:
            return ~at
        exponent = fraction - at
    if text[at] | 32 == ord("e"):
        at = _read_exponent(text, at + 1, cython.address(exponent))
    if not convert or at < 0:
        return at
    magnitude: float
    # Clinger's path: both operands are exact, so the one rounding is the right one.
    if at - start <= 19 and digits >> 53 == 0 and -22 <= exponent <= 0:
        magnitude = cython.cast(Size, digits) / POWERS_OF_TEN[-exponent]
    else:
        magnitude = _long_decimal(text, start, at, digits, exponent)
    value[0] = -magnitude if negative else magnitude
    return at


def read_number(text: Text, at: Size, value: FloatPointer) -> Size:
    """Also takes true and false, and a number in quotes, as converters write them."""
    if text[at] == ord('"'):
        at = _scan_number(text, at + 1, value, True)
        return at if at < 0 else _skip_word(text, at, b'"')
    if text[at] >= ord("f"):
        value[0] = text[at] == ord("t")
        return _skip_word(text, at, b"true") if value[0] else _skip_word(text, at, b"false")
    return _scan_number(text, at, value, True)


def read_numbers(text: Text, at: Size, out: FloatPointer, length: LongPointer) -> Size:
    """Appends a list of numbers, or of lists of numbers, to the `length[0]` that `out` holds."""
    return _read_list(text, at, out, length, True)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_list(
    text: Text, at: Size, out: FloatPointer, length: LongPointer, may_nest: cython.bint
) -> Size:
    if text[at] != ord("["):
        return ~at
    at = _skip_space(text, at + 1)
    if text[at] == ord("]"):
        return at + 1
    while True:
        if _is_digit(text[at]):
            at = _scan_number(text, at, out + length[0], True)
            length[0] += 1
        elif text[at] == ord("[") and may_nest:
            at = _read_list(text, at, out, length, False)
        else:
            at = read_number(text, at, out + length[0])
            length[0] += 1
        if at < 0:
            return at
        if text[at] != ord(","):
            at = _skip_space(text, at)
            if text[at] != ord(","):
                return at + 1 if text[at] == ord("]") else ~at
        at = _skip_space(text, at + 1)


def skip_value(text: Text, at: Size, depth: Size) -> Size:
    unused = cython.declare(cython.double)
    if text[at] == ord('"'):
        return skip_string(text, at)
    if text[at] < ord("["):
        return _scan_number(text, at, cython.address(unused), False)
    if text[at] in b"[{":
        return _skip_container(text, at, depth) if depth < _MAX_NESTING else ~at
    if text[at] == ord("n"):
        return _skip_word(text, at, b"null")
    return read_number(text, at, cython.address(unused))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _skip_container(text: Text, at: Size, depth: Size) -> Size:
    unused = cython.declare(cython.double)
    keyed: cython.bint = text[at] == ord("{")
    closer: Size = text[at] + 2
    at = _skip_space(text, at + 1)
    if text[at] == closer:
        return at + 1
    while True:
        if keyed:
            at = skip_string(text, at) if text[at] == ord('"') else ~at
            if at < 0:
                return at
            at = _skip_space(text, at)
            if text[at] != ord(":"):
                return ~at
            at = _skip_space(text, at + 1)
        if _is_digit(text[at]):
            at = _scan_number(text, at, cython.address(unused), False)
        else:
            at = skip_value(text, at, depth + 1)
        if at < 0:
            return at
        if text[at] != ord(","):
            at = _skip_space(text, at)
            if text[at] != ord(","):
                return at + 1 if text[at] == closer else ~at
        at = _skip_space(text, at + 1)
