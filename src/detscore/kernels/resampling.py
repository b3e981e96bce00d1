"""Counts outcomes for many weightings of the images, without copying any prediction."""

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.curves import Integrator
    from detscore.kernels.views import (
        Bytes,
        IntRows,
        Ints,
        Long,
        LongPointer,
        Longs,
        OutFloatRows,
        OutLongRows,
        OutLongs,
        Size,
        Void,
    )

# A hit is written this many times whatever its weight, since a branch on it cannot be predicted.
SURE_COPIES = cython.declare(cython.const[cython.Py_ssize_t], 4)


def sum_weights(weights: IntRows, images: Ints, starts: Longs, sums: OutLongRows) -> None:
    """Fills `sums` [weighting, group] with the weight of each group of `images`."""
    with cython.nogil:
        for weighting in range(weights.shape[0]):
            for group in range(starts.shape[0] - 1):
                total: Long = 0
                for member in range(starts[group], starts[group + 1]):
                    total += weights[weighting, images[member]]
                sums[weighting, group] = total


@cython.final
@cython.cclass
class WeightedTally:
    """The false positives ahead of each true one, where an image of weight n counts n times.

    `images` are those of the ranked predictions, class after class. Nearly all of these are false,
    so a lane lists only its exceptions: their `ranks` in `images`, and whether each is a hit or is
    ignored. `exception_starts` runs by lane, then by class.
    """

    images: Ints
    class_starts: Longs
    ranks: Ints
    is_hit: Bytes
    exception_starts: Longs
    weight_ahead: OutLongs
    false_ahead: OutLongs

    def __init__(
        self,
        images: Ints,
        class_starts: Longs,
        ranks: Ints,
        is_hit: Bytes,
        exception_starts: Longs,
        most_found: Size,
    ) -> None:
        self.images = images
        self.class_starts = class_starts
        self.ranks = ranks
        self.is_hit = is_hit
        self.exception_starts = exception_starts
        self.weight_ahead = np.empty(np.diff(class_starts).max(initial=0) + 1, np.int64)
        self.false_ahead = np.empty(most_found + SURE_COPIES, np.int64)

    def integrate(
        self,
        integrator: Integrator,
        weights: IntRows,
        objects: OutLongRows,
        ap: OutFloatRows,
        found: OutLongRows,
    ) -> None:
        """Fills `ap` and `found` [weighting, lane and class] where the class has `objects`."""
        classes: Size = objects.shape[1]
        with cython.nogil:
            for label in range(classes):
                first: Size = self.class_starts[label]
                count: Size = self.class_starts[label + 1] - first
                for weighting in range(weights.shape[0]):
                    if objects[weighting, label] == 0:
                        continue
                    self._load(weights, weighting, first, count)
                    for lane in range(ap.shape[1] // classes):
                        cell: Size = lane * classes + label
                        hits: Size = self._count(cell, first, count)
                        found[weighting, cell] = hits
                        ap[weighting, cell] = integrator._integrate(
                            cython.address(self.false_ahead[0]), hits, objects[weighting, label]
                        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _load(self, weights: IntRows, weighting: Size, first: Size, count: Size) -> Void:
        weight_ahead: LongPointer = cython.address(self.weight_ahead[0])
        total: Long = 0
        for rank in range(count):
            weight_ahead[rank] = total
            total += weights[weighting, self.images[first + rank]]
        weight_ahead[count] = total

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _count(self, cell: Size, first: Size, count: Size) -> Size:
        weight_ahead: LongPointer = cython.address(self.weight_ahead[0])
        false_ahead: LongPointer = cython.address(self.false_ahead[0])
        found: Size = 0
        excepted: Long = 0
        for exception in range(self.exception_starts[cell], self.exception_starts[cell + 1]):
            rank: Size = self.ranks[exception] - first
            weight: Long = weight_ahead[rank + 1] - weight_ahead[rank]
            false: Long = weight_ahead[rank] - excepted
            copies: Size = weight * self.is_hit[exception]
            for copy in range(SURE_COPIES):
                false_ahead[found + copy] = false
            for copy in range(SURE_COPIES, copies):
                false_ahead[found + copy] = false
            found += copies
            excepted += weight
        false_ahead[found] = weight_ahead[count] - excepted
        return found
