"""Numbers the distinct values of a column of integers."""

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.views import (
        IntPointer,
        Long,
        LongPointer,
        Longs,
        OutInts,
        OutLongs,
        Size,
        Word,
    )


@cython.final
@cython.cclass
class IntegerVocabulary:
    """As `rows.Vocabulary` is for byte strings, and several times faster."""

    count: Size
    distinct: OutLongs
    table: OutInts  # Open addressing, at most a quarter full; -1 is free.
    factor: Word

    def __init__(self) -> None:
        self.count = 0
        self.distinct = np.empty(1024, np.int64)
        self.table = np.full(4096, -1, np.int32)
        # Differs between processes, so no file can be made to collide.
        self.factor = abs(hash("integers")) | 1

    def values(self) -> Longs:
        return np.asarray(self.distinct)[: self.count]

    def number(self, values: Longs, codes: OutInts) -> None:
        """Gives each value its number, in the order of first appearance."""
        done: Size = self._number_until_full(values, codes, 0)
        while done < values.shape[0]:
            known = self.values()
            self.count = 0
            self.distinct = np.empty(4 * len(known), np.int64)
            self.table = np.full(16 * len(known), -1, np.int32)
            self._number_until_full(known, np.empty(len(known), np.int32), 0)
            done = self._number_until_full(values, codes, done)

    @cython.cfunc
    def _number_until_full(self, values: Longs, codes: OutInts, row: Size) -> Size:
        table: IntPointer = cython.address(self.table[0])
        distinct: LongPointer = cython.address(self.distinct[0])
        mask: Size = self.table.shape[0] - 1
        with cython.nogil:
            while row < values.shape[0] and self.count < self.distinct.shape[0]:
                value: Long = values[row]
                mixed: Word = cython.cast(Word, value) * self.factor
                mixed = (mixed ^ mixed >> 32) * cython.cast(Word, 0x2545F4914F6CDD1D)
                slot: Size = cython.cast(Size, mixed >> 32) & mask
                while table[slot] >= 0 and distinct[table[slot]] != value:
                    slot = (slot + 1) & mask
                if table[slot] < 0:
                    table[slot], distinct[self.count] = self.count, value
                    self.count += 1
                code: Size = table[slot]
                while row < values.shape[0] and values[row] == value:  # An image's rows are a run.
                    codes[row] = code
                    row += 1
        return row
