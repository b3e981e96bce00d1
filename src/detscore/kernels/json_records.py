"""Scans a run of JSON objects into columns, directed by a schema of named fields.

A field is a NUMBER, a BOX, a list of NUMBERS, a TOKEN (any value, left as text for `json` to
decode) or a COCO MASK. Null counts as absent, and so does an empty BOX. Of a repeated key the last
counts, as in `json`. As in `json_values`, a negative position is the `~position` of a fault.
"""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.json_values import (
        read_number,
        read_numbers,
        read_string,
        skip_space,
        skip_value,
    )
    from detscore.kernels.views import (
        BOX,
        NAN,
        NO_MASK,
        NUMBER,
        NUMBERS,
        POLYGONS,
        RUN_LIST,
        RUN_STRING,
        TOKEN,
        BytePointer,
        Bytes,
        CString,
        Ints,
        Long,
        Longs,
        OutBytes,
        OutFloatRows,
        OutFloats,
        OutInts,
        OutLongRows,
        OutLongs,
        Size,
        Text,
        Word,
        WordRows,
        memcmp,
        memcpy,
    )

    # The scanner's three pools, as json_records.pxd declares them.
    IN_NUMBERS, IN_CHARACTERS, IN_OTHERS = range(3)


def last_record_start(block: Bytes, size: Size) -> int:
    """Guesses from `}, {` or `} {`, which a string or a nested list can also hold; else 0."""
    with cython.nogil:
        at: Size = size - 1
        while at > 0:
            if block[at] == ord("{"):
                before: Size = at - 1
                while before > 0 and block[before] in b", \n\r\t":
                    before -= 1
                if block[before] == ord("}"):
                    break
            at -= 1
    return max(at, 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _next_token(text: Text, at: Size) -> Size:
    """Steps over the usual single space without a call into the other module."""
    if text[at] == ord(" "):
        at += 1
    return at if text[at] > 32 else skip_space(text, at)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _after_colon(text: Text, at: Size) -> Size:
    if at < 0:
        return at
    at = _next_token(text, at)
    return _next_token(text, at + 1) if text[at] == ord(":") else ~at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _next_member(text: Text, at: Size) -> Size:
    """From the end of a value to the next key's quote, or to the closing brace."""
    if at < 0:
        return at
    at = _next_token(text, at)
    if text[at] != ord(","):
        return at if text[at] == ord("}") else ~at
    at = _next_token(text, at + 1)
    return at if text[at] == ord('"') else ~at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_empty_list(text: Text, at: Size) -> cython.bint:
    is_empty: cython.bint = text[at] == ord("[") and text[_next_token(text, at + 1)] == ord("]")
    return is_empty


@cython.final
@cython.cclass
class Scanner:
    """Fills its own arrays from one block; the next scan overwrites them.

    Where bit `field` of `present[row]` is set, a NUMBER is `scalars[field, row]`, the BOX is
    `boxes[row]`, and `starts[field, row]:stops[field, row]` is a slice of `numbers` (NUMBERS) or of
    the block (TOKEN). A mask's slice is of `characters` for a RUN_STRING, else of `numbers`, in
    which each polygon follows its own length. The members that the schema lacks go to `others`.
    """

    allocate: Any
    keys: WordRows  # In quotes, and padded to four words.
    key_masks: WordRows
    key_lengths: Longs
    kinds: Ints
    field_count: Size
    usual_next: OutLongs  # Which field followed each field last time.
    key: Text  # The key just read, without its escapes.
    key_length: Size
    wanted: Word
    keep_others: cython.bint
    lengths: OutLongs  # How much is used of `numbers`, `characters` and `others`.

    present = cython.declare(OutInts, visibility="readonly")
    scalars = cython.declare(OutFloatRows, visibility="readonly")
    boxes = cython.declare(OutFloatRows, visibility="readonly")
    starts = cython.declare(OutLongRows, visibility="readonly")
    stops = cython.declare(OutLongRows, visibility="readonly")
    mask_forms = cython.declare(OutBytes, visibility="readonly")
    mask_sizes = cython.declare(OutFloatRows, visibility="readonly")
    numbers = cython.declare(OutFloats, visibility="readonly")
    characters = cython.declare(OutBytes, visibility="readonly")
    others = cython.declare(OutBytes, visibility="readonly")
    others_stops = cython.declare(OutInts, visibility="readonly")

    rows = cython.declare(Size, visibility="readonly")
    in_any = cython.declare(Word, visibility="readonly")  # The fields that any record has,
    in_all = cython.declare(Word, visibility="readonly")  # and those that all have.
    consumed = cython.declare(Size, visibility="readonly")
    closed = cython.declare(cython.bint, visibility="readonly")
    fault = cython.declare(Size, visibility="readonly")
    faulty_field = cython.declare(Size, visibility="readonly")
    faulty_value = cython.declare(Size, visibility="readonly")

    def __init__(
        self, names: list[str], kinds: Ints, keep_others: cython.bint, allocate: Any
    ) -> None:
        """`allocate` makes an array from a shape and a type."""
        self.allocate = allocate
        quoted = np.array([f'"{name}"'.encode() for name in names], dtype="S32")
        self.keys = quoted.view(np.uint64).reshape(-1, 4)
        masks = np.where(quoted.view(np.uint8), 255, 0).astype(np.uint8)
        self.key_masks = masks.view(np.uint64).reshape(-1, 4)
        self.key_lengths = np.array([len(name) + 2 for name in names], np.int64)
        self.kinds = kinds
        self.field_count = len(names)
        self.usual_next = np.zeros(len(names) + 1, np.int64)
        self.keep_others = keep_others
        self.lengths = np.zeros(3, np.int64)
        self.present = np.empty(0, np.int32)
        self.characters = np.empty(0, np.uint8)

    @cython.cfunc
    def _make_rows(self, capacity: Size) -> None:
        self.present = self.allocate((capacity,), np.int32)
        self.scalars = self.allocate((self.field_count, capacity))
        self.boxes = self.allocate((capacity, 4))
        self.starts = self.allocate((self.field_count, capacity), np.int64)
        self.stops = self.allocate((self.field_count, capacity), np.int64)
        self.mask_forms = self.allocate((capacity,), np.uint8)
        self.mask_sizes = self.allocate((capacity, 2))
        self.others_stops = self.allocate((capacity,), np.int32)

    @cython.cfunc
    def _make_pools(self, size: Size) -> None:
        # A number, or a polygon's length, takes at least two bytes of text.
        self.numbers = self.allocate((size // 2 + 1,))
        self.characters = self.allocate((size,), np.uint8)
        self.others = self.allocate((size,), np.uint8)

    def scan(self, block: Bytes, size: Size, in_array: cython.bint, wanted: Word) -> None:
        """Reads records up to the array's `]` (`closed`), the block's end, or a `fault`.

        `consumed` bytes gave `rows` whole records. Fields whose bit in `wanted` is clear are
        checked as JSON and marked present, but not stored.
        """
        self.wanted = wanted
        if self.characters.shape[0] < block.shape[0]:
            self._make_pools(block.shape[0] + block.shape[0] // 8)
        capacity: Size = size // 56 + 16  # Few records are shorter. If these are, scan again.
        fitted: cython.bint = False
        while not fitted:
            if self.present.shape[0] < capacity:
                self._make_rows(capacity + capacity // 8)
            with cython.nogil:
                fitted = self._read_records(cython.address(block[0]), size, in_array)
            capacity *= 2

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _read_records(self, text: Text, size: Size, in_array: cython.bint) -> cython.bint:
        """False if the rows ran out."""
        self.rows = 0
        self.lengths[IN_NUMBERS] = self.lengths[IN_CHARACTERS] = self.lengths[IN_OTHERS] = 0
        self.in_any, self.in_all = 0, ~cython.cast(Word, 0)
        self.closed = False
        self.fault = self.faulty_field = -1
        self.consumed = skip_space(text, 0)
        while self.consumed < size and not self.closed:
            if self.rows == self.present.shape[0]:
                return False
            at: Size = self._read_record(text, self.consumed)
            if at >= 0:
                at = _next_token(text, at)
                if in_array:
                    self.closed = text[at] == ord("]")
                    at = _next_token(text, at + 1) if text[at] in b",]" else ~at
            if at < 0:
                self.fault = ~at
                break
            self.in_any |= self.present[self.rows]
            self.in_all &= self.present[self.rows]
            self.rows += 1
            self.consumed = at
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _read_record(self, text: Text, at: Size) -> Size:
        if text[at] != ord("{"):
            return ~at
        present: Word = 0
        previous: Size = self.field_count
        at = _next_token(text, at + 1)
        while text[at] != ord("}"):
            key: Size = at
            field: Size = self.usual_next[previous]
            if self._is_key(text + at, field):
                at += self.key_lengths[field]
            else:
                at = self._read_key(text, at)
                field = self._find_key() if at >= 0 else -1
            at = _after_colon(text, at)
            if at < 0:
                return at
            if field < 0:
                at = self._keep_other(text, key, skip_value(text, at, 1))
            else:
                self.usual_next[previous] = field
                previous = field
                bit: Word = cython.cast(Word, 1) << field
                if text[at] == ord("n") or (self.kinds[field] == BOX and _is_empty_list(text, at)):
                    present &= ~bit
                    at = skip_value(text, at, 1)
                else:
                    present |= bit
                    wanted: cython.bint = self.wanted & bit != 0
                    at = self._read_field(text, at, field) if wanted else skip_value(text, at, 1)
            at = _next_member(text, at)
            if at < 0:
                return at
        self.present[self.rows] = present
        self.others_stops[self.rows] = self.lengths[IN_OTHERS]
        return at + 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _is_key(self, text: Text, field: Size) -> cython.bint:
        """Compares all 32 bytes without a branch. The block's padding makes that safe."""
        difference: Word = 0
        word: Word = 0
        for part in range(4):
            memcpy(cython.address(word), text + 8 * part, 8)
            difference |= (word & self.key_masks[field, part]) ^ self.keys[field, part]
        return difference == 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _read_key(self, text: Text, at: Size) -> Size:
        """Borrows the unused end of `characters`."""
        length: Long = 0
        spare: BytePointer = cython.address(self.characters[self.lengths[IN_CHARACTERS]])
        at = read_string(text, at, spare, cython.address(length))
        self.key = spare
        self.key_length = length
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _key_equals(self, name: CString, length: Size) -> cython.bint:
        return self.key_length == length and memcmp(self.key, name, length) == 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _find_key(self) -> Size:
        for field in range(self.field_count):
            quoted: CString = cython.cast(CString, cython.address(self.keys[field, 0]))
            if self._key_equals(quoted + 1, self.key_lengths[field] - 2):
                return field
        return -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _keep_other(self, text: Text, key: Size, stop: Size) -> Size:
        if stop >= 0 and self.keep_others:
            self.others[self.lengths[IN_OTHERS]] = ord(",")
            memcpy(cython.address(self.others[self.lengths[IN_OTHERS] + 1]), text + key, stop - key)
            self.lengths[IN_OTHERS] += 1 + stop - key
        return stop

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _read_field(self, text: Text, start: Size, field: Size) -> Size:
        row: Size = self.rows
        kind: Size = self.kinds[field]
        at: Size
        if kind == NUMBER:
            at = read_number(text, start, cython.address(self.scalars[field, row]))
        elif kind == TOKEN:
            at = skip_value(text, start, 1)
            self.starts[field, row] = start
            self.stops[field, row] = at
        elif kind == BOX:
            first: Size = self.lengths[IN_NUMBERS]
            at = self._read_numbers(text, start)
            if self.lengths[IN_NUMBERS] == first + 4:
                memcpy(cython.address(self.boxes[row, 0]), cython.address(self.numbers[first]), 32)
            elif at >= 0:
                at = ~start
            self.lengths[IN_NUMBERS] = first
        elif kind == NUMBERS:
            self.starts[field, row] = self.lengths[IN_NUMBERS]
            at = self._read_numbers(text, start)
            self.stops[field, row] = self.lengths[IN_NUMBERS]
        elif text[start] == ord("{"):
            at = self._read_runs(text, start, field)
        else:
            at = self._read_polygons(text, start, field)
        if at < 0:
            self.faulty_field = field
            self.faulty_value = start
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _read_numbers(self, text: Text, at: Size) -> Size:
        return read_numbers(
            text, at, cython.address(self.numbers[0]), cython.address(self.lengths[IN_NUMBERS])
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _read_polygon(self, text: Text, at: Size) -> Size:
        header: Size = self.lengths[IN_NUMBERS]
        self.lengths[IN_NUMBERS] += 1
        at = self._read_numbers(text, at)
        self.numbers[header] = self.lengths[IN_NUMBERS] - header - 1
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _read_polygons(self, text: Text, start: Size, field: Size) -> Size:
        if text[start] != ord("["):
            return ~start
        row: Size = self.rows
        self.mask_forms[row] = POLYGONS
        self.mask_sizes[row, 0] = self.mask_sizes[row, 1] = NAN
        self.starts[field, row] = self.lengths[IN_NUMBERS]
        at: Size = _next_token(text, start + 1)
        if text[at] == ord("]"):
            at += 1
        elif text[at] != ord("["):
            # One polygon, without the list around it.
            at = self._read_polygon(text, start)
        else:
            while True:
                at = self._read_polygon(text, at)
                if at < 0:
                    return at
                at = _next_token(text, at)
                if text[at] != ord(","):
                    break
                at = _next_token(text, at + 1)
            at = at + 1 if text[at] == ord("]") else ~at
        self.stops[field, row] = self.lengths[IN_NUMBERS]
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _read_runs(self, text: Text, start: Size, field: Size) -> Size:
        row: Size = self.rows
        self.mask_forms[row] = NO_MASK
        self.mask_sizes[row, 0] = self.mask_sizes[row, 1] = NAN
        at: Size = _next_token(text, start + 1)
        while text[at] != ord("}"):
            at = _after_colon(text, self._read_key(text, at))
            if at < 0:
                return at
            first: Size = self.lengths[IN_NUMBERS]
            if self._key_equals(b"size", 4):
                at = self._read_numbers(text, at)
                if self.lengths[IN_NUMBERS] == first + 2:
                    self.mask_sizes[row, 0] = self.numbers[first]
                    self.mask_sizes[row, 1] = self.numbers[first + 1]
                self.lengths[IN_NUMBERS] = first
            elif not self._key_equals(b"counts", 6):
                at = skip_value(text, at, 2)
            elif text[at] == ord("["):
                self.mask_forms[row] = RUN_LIST
                at = self._read_numbers(text, at)
                self.starts[field, row] = first
                self.stops[field, row] = self.lengths[IN_NUMBERS]
            else:
                self.mask_forms[row] = RUN_STRING
                self.starts[field, row] = self.lengths[IN_CHARACTERS]
                out: BytePointer = cython.address(self.characters[0])
                at = read_string(text, at, out, cython.address(self.lengths[IN_CHARACTERS]))
                self.stops[field, row] = self.lengths[IN_CHARACTERS]
            at = _next_member(text, at)
            if at < 0:
                return at
        return ~start if self.mask_forms[row] == NO_MASK else at + 1
