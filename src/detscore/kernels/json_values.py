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
        WordPointer,
        memcpy,
        trailing_zeros,
    )

PADDING = 64
MAX_NESTING = 200

_MAX_NESTING = cython.declare(cython.Py_ssize_t, MAX_NESTING)
POWERS_OF_TEN = cython.declare(cython.double[9])  # type: ignore[misc, valid-type]
POWERS_OF_TEN[:] = [float(f"1e{power}") for power in range(9)]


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
    return trailing_zeros(marks) >> 3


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
    # Adding 70 takes a byte past "9" to 128 or more, and subtracting wraps one below "0".
    return ((word + _in_every_byte(70)) | (word - _in_every_byte(ord("0")))) & _in_every_byte(128)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _eight_digits(word: Word) -> Word:
    """Joins bytes of 0 to 9 into pairs, then fours, then one number."""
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
        # A digit's low four bits are its value; a letter, which has bit 6 set, is worth 9 more.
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
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _significant_digits(text: Text, at: Size) -> Size:
    count: Size = 0
    while text[at] in b"0.":
        at += 1
    while _is_digit(text[at]) or text[at] == ord("."):
        count += text[at] != ord(".")
        at += 1
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _read_digits(text: Text, at: Size, digits: WordPointer) -> Size:
    """Appends a run of digits to `digits`, with no branch on where in a word it ends."""
    word: Word = _eight_bytes(text, at)
    while not _non_digits(word):
        digits[0] = 100000000 * digits[0] + _eight_digits(word - _in_every_byte(ord("0")))
        at += 8
        word = _eight_bytes(text, at)
    count: Size = _first_marked(_non_digits(word))
    # Two shifts, since one by all 64 bits is undefined.
    last: Word = (word - _in_every_byte(ord("0"))) << 8 << (56 - 8 * count)
    digits[0] = cython.cast(Long, POWERS_OF_TEN[count]) * digits[0] + _eight_digits(last)
    return at + count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_any_number(text: Text, at: Size, value: FloatPointer) -> Size:
    negative: cython.bint = text[at] == ord("-")
    start: Size = at + negative
    if not _is_digit(text[start]):
        # What Python's `json` writes for floats that are not finite.
        value[0] = NAN if text[at] == ord("N") else -INFINITY if negative else INFINITY
        if text[at] == ord("N"):
            return _skip_word(text, at, b"NaN")
        return _skip_word(text, start, b"Infinity")
    digits: Word = 0
    exponent: Long = 0
    at = start + 1 if text[start] == ord("0") else _read_digits(text, start, cython.address(digits))
    if text[at] == ord("."):
        fraction: Size = at + 1
        at = _read_digits(text, fraction, cython.address(digits))
        if at == fraction:
            return ~at
        exponent = fraction - at
    # A word holds any 19 digits.
    overflowed: cython.bint = at - start > 19 and _significant_digits(text, start) > 19
    if text[at] | 32 == ord("e"):  # In either case.
        at = _read_exponent(text, at + 1, cython.address(exponent))
        if at < 0:
            return at
    magnitude: float = NAN if overflowed else nearest_double(digits, exponent)
    if magnitude != magnitude:
        magnitude = _python_float(text, start, at)
    value[0] = -magnitude if negative else magnitude
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _read_unsigned(text: Text, at: Size, value: FloatPointer) -> Size:
    """From a digit on. Takes a short number, such as 317.73, with no branch on its length."""
    word: Word = _eight_bytes(text, at)
    # As `_non_digits`, but "." and "/", which come just before "0", do not end the number.
    ends: Word = (word + _in_every_byte(70) | word - _in_every_byte(ord("."))) & _in_every_byte(128)
    if not ends:
        return _read_any_number(text, at, value)
    length: Size = _first_marked(ends)
    # The number's bytes, at the top of the word: 0 to 9, or 30 for a point and 31 for a slash.
    digits: Word = (word ^ _in_every_byte(ord("0"))) << (64 - 8 * length)
    point: Word = digits >> 4 & _in_every_byte(1)
    odd_point: Word = point & (point - 1) | point & digits | point >> 56  # Second, slash or last.
    leading_zero: cython.bint = word & 0x10FF == 0x1030  # "0", then a digit and no point.
    if odd_point or leading_zero or text[at + length] | 32 == ord("e"):
        return _read_any_number(text, at, value)
    if not point:
        value[0] = cython.cast(Long, _eight_digits(digits))
        return at + length
    # The digits before the point move up into its place.
    digits += 255 * (digits & (point - 1)) - 30 * point
    # Clinger's path: both operands are exact, so the one rounding is the right one.
    value[0] = cython.cast(Long, _eight_digits(digits)) / POWERS_OF_TEN[7 - _first_marked(point)]
    return at + length


def read_number(text: Text, at: Size, value: FloatPointer) -> Size:
    """Also takes true and false, and a number in quotes, as converters write them."""
    if _is_digit(text[at]):
        return _read_unsigned(text, at, value)
    if text[at] == ord('"'):
        at = _read_any_number(text, at + 1, value)
        return at if at < 0 else _skip_word(text, at, b'"')
    if text[at] >= ord("f"):
        value[0] = text[at] == ord("t")
        return _skip_word(text, at, b"true") if value[0] else _skip_word(text, at, b"false")
    return _read_any_number(text, at, value)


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
    count: Size = length[0]
    while True:
        if _is_digit(text[at]):
            at = _read_unsigned(text, at, out + count)
            count += 1
        elif text[at] == ord("[") and may_nest:
            length[0] = count
            at = _read_list(text, at, out, length, False)
            count = length[0]
        else:
            at = read_number(text, at, out + count)
            count += 1
        if at < 0:
            return at
        if text[at] != ord(","):
            at = _skip_space(text, at)
            if text[at] != ord(","):
                length[0] = count
                return at + 1 if text[at] == ord("]") else ~at
        at = _skip_space(text, at + 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skip_unsigned(text: Text, start: Size) -> Size:
    """From a digit on. With nothing to add up, a byte at a time is the faster way."""
    unused = cython.declare(cython.double)
    at: Size = start + 1
    while text[start] != ord("0") and _is_digit(text[at]):
        at += 1
    if text[at] == ord(".") and _is_digit(text[at + 1]):
        at += 2
        while not _non_digits(_eight_bytes(text, at)):
            at += 8
        while _is_digit(text[at]):
            at += 1
    if text[at] | 32 == ord("e") or text[at] == ord("."):
        return _read_any_number(text, start, cython.address(unused))
    return at


def skip_value(text: Text, at: Size, depth: Size) -> Size:
    unused = cython.declare(cython.double)
    if text[at] == ord('"'):
        return skip_string(text, at)
    if _is_digit(text[at]):
        return _skip_unsigned(text, at)
    if text[at] in b"[{":
        return _skip_container(text, at, depth) if depth < _MAX_NESTING else ~at
    if text[at] == ord("n"):
        return _skip_word(text, at, b"null")
    return read_number(text, at, cython.address(unused))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _skip_container(text: Text, at: Size, depth: Size) -> Size:
    keyed: cython.bint = text[at] == ord("{")
    closer: Size = text[at] + 2  # In ASCII, "]" is two after "[", and "}" two after "{".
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
        is_number: cython.bint = _is_digit(text[at])
        at = _skip_unsigned(text, at) if is_number else skip_value(text, at, depth + 1)
        if at < 0:
            return at
        if text[at] != ord(","):
            at = _skip_space(text, at)
            if text[at] != ord(","):
                return at + 1 if text[at] == closer else ~at
        at = _skip_space(text, at + 1)
