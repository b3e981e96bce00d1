"""Puts rows in order: by image, by score within an image, and by score within a class."""

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.views import (
        ConstFloatPointer,
        Floats,
        IntPointer,
        Ints,
        Longs,
        OutFloats,
        OutInts,
        OutLongs,
        OutWords,
        Size,
        Void,
        Word,
        WordRows,
        Words,
        memcpy,
        prefetch,
    )


def sort_descending(
    rows: IntPointer, count: Size, values: ConstFloatPointer, spare: IntPointer
) -> Void:
    """A stable merge sort of `rows` by `values[row]`; linear when they are in order already."""
    row: Size
    at: Size
    if count <= 8:
        for unsorted in range(1, count):
            row = rows[unsorted]
            at = unsorted
            while at > 0 and values[rows[at - 1]] < values[row]:
                rows[at] = rows[at - 1]
                at -= 1
            rows[at] = row
        return
    half: Size = count // 2
    sort_descending(rows, half, values, spare)
    sort_descending(rows + half, count - half, values, spare)
    if values[rows[half - 1]] >= values[rows[half]]:
        return
    memcpy(spare, rows, half * 4)
    left: Size = 0
    right: Size = half
    at = 0
    while left < half and right < count:
        from_right: Size = values[rows[right]] > values[spare[left]]
        rows[at] = rows[right] if from_right else spare[left]
        right += from_right
        left += 1 - from_right
        at += 1
    memcpy(rows + at, spare + left, (half - left) * 4)


def group_rows(groups: Ints, starts: OutLongs, rows: OutInts) -> None:
    """A stable counting sort. `starts` comes as zeros, two longer than the number of groups.

    Afterwards, group `g` is `rows[starts[g]:starts[g + 1]]`.
    """
    with cython.nogil:
        # Whole runs at a time: a counter that is raised row by row stalls on itself.
        # Group g is counted at g + 2, so its start lands at g + 1, which filling moves to its end.
        first: Size = 0
        for row in range(1, groups.shape[0] + 1):
            if row == groups.shape[0] or groups[row] != groups[first]:
                starts[groups[first] + 2] += row - first
                first = row
        for group in range(2, starts.shape[0]):
            starts[group] += starts[group - 1]
        first = 0
        while first < groups.shape[0]:
            current: Size = groups[first]
            at: Size = starts[current + 1]
            while first < groups.shape[0] and groups[first] == current:
                rows[at] = first
                at += 1
                first += 1
            starts[current + 1] = at


def rank_in_images(
    scores: Floats,
    labels: Ints,
    class_count: Size,
    starts: Longs,
    rows: OutInts,
    places: OutInts,
) -> None:
    """Sorts each image's `rows` by score, and gives each its place among those of its class.

    With a `class_count` of 0, the place is among all of the image's rows.
    """
    spare: OutInts = np.empty(rows.shape[0] // 2 + 1, np.int32)
    seen: OutInts = np.zeros(class_count, np.int32)
    with cython.nogil:
        for image in range(starts.shape[0] - 1):
            first: Size = starts[image] - starts[0]
            stop: Size = starts[image + 1] - starts[0]
            if first == stop:
                continue
            # In a shuffled file, the next image's rows lie all over memory.
            for position in range(stop, min(2 * stop - first, rows.shape[0])):
                prefetch(cython.address(scores[rows[position]]))
                prefetch(cython.address(labels[rows[position]]))
            sort_descending(
                cython.address(rows[first]),
                stop - first,
                cython.address(scores[0]),
                cython.address(spare[0]),
            )
            for position in range(first, stop):
                if class_count:
                    places[position] = seen[labels[rows[position]]]
                    seen[labels[rows[position]]] += 1
                else:
                    places[position] = position - first
            if class_count:
                for position in range(first, stop):
                    seen[labels[rows[position]]] = 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ordered_bits(score: float) -> Word:
    """An integer that grows with the score."""
    bits: Word = 0
    score += 0.0  # Makes -0.0 into 0.0.
    memcpy(cython.address(bits), cython.address(score), 8)
    return ~bits if bits >> 63 else bits | cython.cast(Word, 1) << 63


@cython.final
@cython.cclass
class RankKeys:
    """Packs class, score and position into one word that sorts as the ranking does.

    Only the top bits of a score fit, so `unpack` settles the rows that share them.
    """

    scores: Floats
    labels: Ints
    rows: Ints
    top: Word  # The best score, as ordered bits. Keys hold the distance from it,
    lost_bits: Size  # without so many of its lowest bits.
    position_bits: Size
    class_shift = cython.declare(Size, visibility="readonly")

    def __init__(self, scores: Floats, labels: Ints, class_count: int, rows: Ints) -> None:
        self.scores = scores
        self.labels = labels
        self.rows = rows
        self.position_bits = len(rows).bit_length()
        self.class_shift = 64 - max(class_count, 1).bit_length()
        if len(rows):
            self.top = _ordered_bits(np.max(scores))
            span: int = self.top - _ordered_bits(np.min(scores))
            self.lost_bits = max(span.bit_length() - (self.class_shift - self.position_bits), 0)

    def pack(self, first: Size, outcomes: WordRows, keys: OutWords) -> int:
        """Keys for the positions from `first` on that count in any lane. Returns how many."""
        with cython.nogil:
            count: Size = 0
            for offset in range(outcomes.shape[0]):
                row: Size = self.rows[first + offset]
                below_top: Word = (self.top - _ordered_bits(self.scores[row])) >> self.lost_bits
                label: Word = self.labels[row]
                keys[count] = (
                    label << self.class_shift | below_top << self.position_bits | first + offset
                )
                count += outcomes[offset, 0] | outcomes[offset, 1] != 0
        return count

    def unpack(self, keys: Words, positions: OutInts) -> None:
        """Turns the sorted keys of whole classes into positions, in the exact order."""
        position_mask: Word = (cython.cast(Word, 1) << self.position_bits) - 1
        tied: OutInts = np.empty(keys.shape[0] + 1, np.int32)
        tied_rows: OutInts = np.empty(keys.shape[0], np.int32)
        scores: OutFloats = np.empty(keys.shape[0] + 1)
        spare: OutInts = np.empty(keys.shape[0] // 2 + 1, np.int32)
        with cython.nogil:
            # Keys that differ only in their position form a run, and only those need their scores.
            # The loops have no branches, so that the cache misses overlap.
            count: Size = 0
            follows: Size = 0
            for at in range(keys.shape[0]):
                positions[at] = keys[at] & position_mask
                leads: Size = at + 1 < keys.shape[0] and keys[at] ^ keys[at + 1] <= position_mask
                tied[count] = at
                count += leads | follows
                follows = leads
            for entry in range(count):
                tied_rows[entry] = self.rows[positions[tied[entry]]]
            for entry in range(count):
                scores[tied[entry]] = self.scores[tied_rows[entry]]
            # Few runs are out of order, so look for a score that rises within one, and sort that.
            stop: Size = 0
            for entry in range(1, count):
                first: Size = tied[entry - 1]
                if tied[entry] < stop or scores[tied[entry]] <= scores[first]:
                    continue
                if keys[tied[entry]] ^ keys[first] > position_mask:
                    continue
                stop = first + 2
                while first > 0 and keys[first - 1] ^ keys[first] <= position_mask:
                    first -= 1
                while stop < keys.shape[0] and keys[stop] ^ keys[first] <= position_mask:
                    stop += 1
                run: IntPointer = cython.address(positions[first])
                for at in range(stop - first):
                    run[at] = first + at
                sort_descending(
                    run, stop - first, cython.address(scores[0]), cython.address(spare[0])
                )
                for at in range(stop - first):
                    run[at] = keys[run[at]] & position_mask
