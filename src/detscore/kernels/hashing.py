"""Hashes rows, and numbers the distinct ones."""

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.views import (
        Bytes,
        Ints,
        Longs,
        OutBytes,
        OutInts,
        OutLongs,
        OutWords,
        Size,
        Text,
        Void,
        Word,
        WordRows,
        Words,
        memcmp,
        memcpy,
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _mix(state: Word, word: Word) -> Word:
    state = (state ^ word) * cython.cast(Word, 0x2545F4914F6CDD1D)
    return state ^ (state >> 32)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _hash_bytes(state: Word, text: Text, size: Size) -> Word:
    word: Word = 0
    at: Size = 0
    while at + 8 <= size:
        memcpy(cython.address(word), text + at, 8)
        state = _mix(state, word)
        at += 8
    word = size
    while at < size:
        word = word << 8 | text[at]
        at += 1
    return _mix(_mix(state, word), 1)


def hash_rows(values: WordRows, hashes: OutWords) -> None:
    """Folds each row of `values` into the hash that the row already has."""
    with cython.nogil:
        for row in range(values.shape[0]):
            for column in range(values.shape[1]):
                hashes[row] = _mix(_mix(hashes[row], values[row, column]), 1)


def sketch_boxes(image: Ints, label: Ints, boxes: WordRows, sketches: OutInts) -> None:
    """A short hash of each row, quick to make and to sort. Rows that differ may share one."""
    with cython.nogil:
        for row in range(boxes.shape[0]):
            state: Word = _mix(cython.cast(Word, image[row]) << 32, label[row])
            for column in range(4):
                state = _mix(state, boxes[row, column])
            sketches[row] = _mix(state, 1)


def hash_slices(
    source: Bytes, starts: Longs, stops: Longs, item_size: Size, hashes: OutWords
) -> None:
    with cython.nogil:
        for row in range(starts.shape[0]):
            if stops[row] > starts[row]:
                text: Text = cython.address(source[starts[row] * item_size])
                hashes[row] = _hash_bytes(hashes[row], text, (stops[row] - starts[row]) * item_size)


@cython.final
@cython.cclass
class Vocabulary:
    """Numbers distinct byte strings in the order of their first appearance."""

    count: Size
    spellings: OutBytes  # Each followed by a comma.
    offsets: OutLongs
    digests: OutWords
    table: OutInts  # Open addressing; -1 is free.
    seed: Word

    def __init__(self) -> None:
        self.count = 0
        self.spellings = np.empty(1024, np.uint8)
        self.offsets = np.zeros(513, np.int64)
        self.digests = np.empty(512, np.uint64)
        self.table = np.full(4096, -1, np.int32)
        # Differs between processes, so no file can be made to collide.
        self.seed = abs(hash("vocabulary"))

    def joined(self) -> bytes:
        """The strings, each followed by a comma."""
        return np.asarray(self.spellings)[: self.offsets[self.count]].tobytes()

    def number(self, source: Bytes, starts: Longs, stops: Longs, codes: OutInts) -> None:
        """Gives each slice its number, and an empty one -1."""
        with cython.nogil:
            for row in range(starts.shape[0]):
                size: Size = stops[row] - starts[row]
                if size == 0:
                    codes[row] = -1
                    continue
                text: Text = cython.address(source[starts[row]])
                digest: Word = 0
                # Up to eight bytes are their own digest, so most ids need no comparison of text.
                if size > 8:
                    digest = _hash_bytes(self.seed, text, size)
                elif starts[row] + 8 <= source.shape[0]:
                    memcpy(cython.address(digest), text, 8)
                    digest &= ~cython.cast(Word, 0) >> (64 - 8 * size)
                else:
                    memcpy(cython.address(digest), text, size)
                codes[row] = self._code(digest, text, size)

    def number_words(self, words: Words, codes: OutInts) -> None:
        """As `number`, for a vocabulary whose strings all have eight bytes.

        Classes are few and images come in runs, so a small cache answers for most rows.
        """
        recent: OutInts = np.zeros(1 << 12, np.int32)
        with cython.nogil:
            for row in range(words.shape[0]):
                word: Word = words[row]
                place: Size = word * cython.cast(Word, 0x61C8864680B583EB) >> 52
                code: Size = recent[place]
                if not self.count or self.digests[code] != word:
                    code = self._code(word, cython.cast(Text, cython.address(words[row])), 8)
                    recent[place] = code
                codes[row] = code

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _code(self, digest: Word, text: Text, size: Size) -> Size:
        slot: Size = self._first_slot(digest)
        while self.table[slot] >= 0 and not self._is(self.table[slot], digest, text, size):
            slot = (slot + 1) & (self.table.shape[0] - 1)
        code: Size = self.table[slot]
        return code if code >= 0 else self._add(digest, text, size)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _first_slot(self, digest: Word) -> Size:
        mask: Size = self.table.shape[0] - 1
        return _mix(_mix(self.seed, digest), 1) & mask

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _is(self, code: Size, digest: Word, text: Text, size: Size) -> cython.bint:
        start: Size = self.offsets[code]
        if self.digests[code] != digest or self.offsets[code + 1] - start - 1 != size:
            return False
        return size <= 8 or memcmp(cython.address(self.spellings[start]), text, size) == 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _enter(self, code: Size) -> Void:
        slot: Size = self._first_slot(self.digests[code])
        while self.table[slot] >= 0:
            slot = (slot + 1) & (self.table.shape[0] - 1)
        self.table[slot] = code

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _add(self, digest: Word, text: Text, size: Size) -> Size:
        start: Size = self.offsets[self.count]
        if start + size >= self.spellings.shape[0] or self.count == self.digests.shape[0]:
            with cython.gil:
                self._grow(start + size + 1)
        memcpy(cython.address(self.spellings[start]), text, size)
        self.spellings[start + size] = ord(",")
        self.offsets[self.count + 1] = start + size + 1
        self.digests[self.count] = digest
        self._enter(self.count)
        self.count += 1
        return self.count - 1

    @cython.cfunc
    def _grow(self, spelled: Size) -> None:
        if spelled > self.spellings.shape[0]:
            self.spellings = np.concatenate([self.spellings, np.empty(2 * spelled, np.uint8)])
        if self.count == self.digests.shape[0]:
            self.offsets = np.concatenate([self.offsets, np.empty(3 * self.count, np.int64)])
            self.digests = np.concatenate([self.digests, np.empty(3 * self.count, np.uint64)])
            # An eighth full makes probes rare. Once it outgrows the cache, half full is faster.
            slots = max(min(32 * self.count, 1 << 18), 8 * self.count)
            self.table = np.full(slots, -1, np.int32)
            for code in range(self.count):
                self._enter(code)
