"""The one curve builder: from ranked outcomes to precision, recall and AP.

A curve is kept as the number of false positives ahead of each true positive. Nothing else can
change AP: between two true positives, precision only falls.
"""

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.views import (
        AREA,
        SAMPLED,
        TRAPEZOID_SLOPE,
        Floats,
        Ints,
        LongPointer,
        Longs,
        OutFloatRows,
        OutLongRows,
        OutLongs,
        OutWordRows,
        Size,
        Void,
        Word,
        WordPointer,
        WordRows,
        count_ones,
        prefetch,
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _swap_blocks(square: WordPointer, side: Size, mask: Word) -> Void:
    for block in range(32 // side):
        upper: WordPointer = square + 4 * side * block
        lower: WordPointer = upper + 2 * side
        for word in range(2 * side):
            moved: Word = ((upper[word] >> side) ^ lower[word]) & mask
            lower[word] ^= moved
            upper[word] ^= moved << side


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _transpose(square: WordPointer) -> Void:
    """Transposes two interleaved 64 x 64 bit matrices, by swapping ever smaller blocks."""
    _swap_blocks(square, 32, cython.cast(Word, 0x00000000FFFFFFFF))
    _swap_blocks(square, 16, cython.cast(Word, 0x0000FFFF0000FFFF))
    _swap_blocks(square, 8, cython.cast(Word, 0x00FF00FF00FF00FF))
    _swap_blocks(square, 4, cython.cast(Word, 0x0F0F0F0F0F0F0F0F))
    _swap_blocks(square, 2, cython.cast(Word, 0x3333333333333333))
    _swap_blocks(square, 1, cython.cast(Word, 0x5555555555555555))


@cython.final
@cython.cclass
class Tally:
    """Counts the outcomes of one class at a time, lane by lane.

    Outcomes come as a word for each prediction, with a bit for each lane. Transposed, a word holds
    64 predictions of one lane, whose false positives can then be counted at once.
    """

    outcomes: WordRows
    squares: OutWordRows  # [64 predictions][lane][true or false positive]
    square_count: Size
    # The false positives ahead of each true positive, and after those, all of them.
    false_ahead = cython.declare(OutLongs, visibility="readonly")

    def __init__(self, outcomes: WordRows, largest_class: Size) -> None:
        self.outcomes = outcomes
        self.squares = np.empty((largest_class // 64 + 1, 128), np.uint64)
        self.false_ahead = np.empty(largest_class + 1, np.int64)

    def load(self, positions: Ints) -> None:
        """Takes the positions of a class, best score first. A repeated one counts each time."""
        with cython.nogil:
            self._load(positions, 0, positions.shape[0])

    def count(self, lane: Size) -> int:
        """Fills `false_ahead`, and returns the number of true positives."""
        return self._count(lane)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _load(self, positions: Ints, first: Size, stop: Size) -> Void:
        self.square_count = (stop - first + 63) // 64
        for square in range(self.square_count):
            words: WordPointer = cython.address(self.squares[square, 0])
            start: Size = first + 64 * square
            size: Size = min(stop - start, 64)
            for rank in range(size):
                words[2 * rank] = self.outcomes[positions[start + rank], 0]
                words[2 * rank + 1] = self.outcomes[positions[start + rank], 1]
                # The outcomes lie all over memory. The next arrive while these are transposed.
                coming: Size = positions[min(start + rank + 64, stop - 1)]
                prefetch(cython.address(self.outcomes[coming, 0]))
            for word in range(2 * size, 128):
                words[word] = 0
            _transpose(words)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _found(self, lane: Size) -> Size:
        found: Size = 0
        for square in range(self.square_count):
            found += count_ones(self.squares[square, 2 * lane])
        return found

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _count(self, lane: Size) -> Size:
        false_ahead: LongPointer = cython.address(self.false_ahead[0])
        found: Size = 0
        false_so_far: Size = 0
        for square in range(self.square_count):
            hits: Word = self.squares[square, 2 * lane]
            false: Word = self.squares[square, 2 * lane + 1]
            while hits:
                # `(hits - 1) & ~hits` is the predictions ahead of the first hit that is left.
                false_ahead[found] = false_so_far + count_ones(false & (hits - 1) & ~hits)
                found += 1
                hits &= hits - 1
            false_so_far += count_ones(false)
        false_ahead[found] = false_so_far
        return found


class Integrator:
    """Turns curves into AP. `epsilon` is added to the divisor of precision."""

    def __init__(self, method: Size, grid: Floats, epsilon: float, most_found: Size) -> None:
        self.method = method
        self.grid = grid
        self.epsilon = epsilon
        self.envelope = np.empty(most_found + 1)
        self.samples = np.zeros(grid.shape[0])
        self.needed = np.empty(grid.shape[0], np.int64)
        self.needed_for = 0

    def integrate(self, false_ahead: OutLongs, objects: Size) -> float:
        """AP of one curve as `Tally.count` gives it. Leaves the curve's `samples` behind."""
        return self._integrate(cython.address(false_ahead[0]), false_ahead.shape[0] - 1, objects)

    def integrate_classes(
        self,
        tally: Tally,
        positions: Ints,
        class_starts: Longs,
        lanes: Longs,
        objects: OutLongRows,
        ap: OutFloatRows,
        found: OutLongRows,
        samples: OutFloatRows,
    ) -> None:
        """Fills `ap` and `found` [class, lane] where `objects` [class, lane] is not 0.

        Fills `samples` [class, lane and grid value] too, unless it has no columns. The lanes past
        the last column of `ap` get only `found`.
        """
        with cython.nogil:
            for label in range(class_starts.shape[0] - 1):
                tally._load(positions, class_starts[label], class_starts[label + 1])
                for index in range(lanes.shape[0]):
                    lane: Size = lanes[index]
                    if objects[label, lane] == 0:
                        continue
                    if lane >= ap.shape[1]:
                        found[label, lane] = tally._found(lane % 64)
                        continue
                    found[label, lane] = tally._count(lane % 64)
                    ap[label, lane] = self._integrate(
                        cython.address(tally.false_ahead[0]),
                        found[label, lane],
                        objects[label, lane],
                    )
                    for point in range(self.grid.shape[0] if samples.shape[1] else 0):
                        samples[label, lane * self.grid.shape[0] + point] = self.samples[point]

    def _integrate(self, false_ahead: LongPointer, found: Size, objects: Size) -> float:
        best: float = 0
        hits: float
        for hit in range(found - 1, -1, -1):
            hits = hit + 1
            best = max(best, hits / (false_ahead[hit] + hits + self.epsilon))
            self.envelope[hit] = best
        if objects != self.needed_for:
            self._place_grid(objects)
        points: Size = self.grid.shape[0]
        total: float = 0
        for point in range(points):
            needed: Size = self.needed[point]
            sample: float = self.envelope[needed] if needed < found else 0
            if needed >= found and found and self.method == TRAPEZOID_SLOPE:
                # A straight line from the last prediction down to (1, 0).
                hits = found
                recall: float = hits / objects
                if recall < 1:
                    sample = hits / (hits + false_ahead[found])
                    sample *= (1 - self.grid[point]) / (1 - recall)
            self.samples[point] = sample
            total += sample
        if self.method == SAMPLED:
            return total / points
        if self.method == AREA:
            total = 0
            for hit in range(found):
                total += self.envelope[hit]
            return total / objects
        ends: float = self.samples[0] + self.samples[points - 1]
        return (total - ends / 2) / (points - 1)

    def _place_grid(self, objects: Size) -> Void:
        """Sampling reads the first point at or past a recall; the trapezoids, the first past it."""
        past: cython.bint = self.method != SAMPLED and self.method != AREA
        for point in range(self.grid.shape[0]):
            recall: float = self.grid[point]
            hits: float = max(cython.cast(Size, recall * objects), 1)
            # The same division as the references', since a recall of 7/10 misses the grid's 0.7.
            while hits / objects < recall or (past and hits / objects == recall):
                hits += 1
            self.needed[point] = cython.cast(Size, hits) - 1
        self.needed_for = objects
