"""The array types that the layers pass around."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from detscore.kernels.rows import gather

Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Words: TypeAlias = NDArray[np.uint64]
Floats: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = Bools | Ints | Longs | slice


def recoded(codes: Ints, table: Ints) -> Ints:
    """`table[codes]` for codes of 0 or more, without a copy where that changes nothing."""
    if (table == np.arange(len(table))).all():
        return codes
    gathered = np.empty(len(codes), np.int32)
    gather(table, codes, gathered)
    return gathered
