"""The kernels' types and constants as Python sees them; views.pxd gives them to the compiler.

Arrays are C-contiguous. Only those named `Out…` may be written to.
"""

from collections.abc import Callable
from math import exp, fabs, floor, isfinite, log, sqrt
from math import inf as INFINITY
from math import nan as NAN
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

__all__ = ["INFINITY", "NAN", "exp", "fabs", "floor", "isfinite", "log", "sqrt"]

Void: TypeAlias = None
Size: TypeAlias = int
Long: TypeAlias = int
Word: TypeAlias = int
Single: TypeAlias = float

Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Words: TypeAlias = NDArray[np.uint64]
Singles: TypeAlias = NDArray[np.float32]
Floats: TypeAlias = NDArray[np.float64]
ByteRows: TypeAlias = Bytes
IntRows: TypeAlias = Ints
WordRows: TypeAlias = Words
FloatRows: TypeAlias = Floats

OutBytes: TypeAlias = Bytes
OutInts: TypeAlias = Ints
OutLongs: TypeAlias = Longs
OutWords: TypeAlias = Words
OutFloats: TypeAlias = Floats
OutIntRows: TypeAlias = Ints
OutLongRows: TypeAlias = Longs
OutWordRows: TypeAlias = Words
OutFloatRows: TypeAlias = Floats

Anything: TypeAlias = Any
CString: TypeAlias = Any
Text: TypeAlias = Any
BytePointer: TypeAlias = Any
IntPointer: TypeAlias = Any
LongPointer: TypeAlias = Any
WordPointer: TypeAlias = Any
FloatPointer: TypeAlias = Any
ConstFloatPointer: TypeAlias = Any

count_ones: Callable[[int], int]
leading_zeros: Callable[[int], int]  # Of a word that is not 0.
trailing_zeros: Callable[[int], int]
prefetch: Callable[[object], None]
PyLong_AsLongLongAndOverflow: Callable[[object, object], int]
memcmp: Callable[[object, object, int], int]
memcpy: Callable[[object, object, int], None]
memmove: Callable[[object, object, int], None]
fopen: Callable[[object, object], object]
setbuf: Callable[[object, object], None]
fread: Callable[[object, int, int, object], int]
feof: Callable[[object], bool]
fclose: Callable[[object], None]
qsort: Callable[[object, int, int, object], None]

# The kinds of field that the scanner reads.
NUMBER, BOX, NUMBERS, TOKEN, MASK = range(5)

# A fixed-point number counts so many units to 1: five decimals, up to 21,474 pixels.
FIXED_POINT_UNITS = 100_000

MAX_MASK_SIDE = 1 << 20
MASK_PIXEL_BITS = 32  # The width of a run length.

# The forms in which a mask is stored.
NO_MASK, POLYGONS, RUN_LIST, RUN_STRING = range(4)

# The part that an object plays in matching, as a sum of these.
COUNTED = 1  # Must be found, if its size is in range.
REUSABLE = 2  # Absorbs any number of predictions.
COMPETES = 4  # Is among the first choices even where it is not counted.
LAST_RESORT = 8  # Is tried second even where it is counted.
REGION = 16  # Its overlap is the share of the prediction that it covers.

# What sets a prediction apart in matching, as a sum of these.
EXCUSED = 1  # Is never a false positive.
FINDS_NO_GROUP = 2  # Is only absorbed by a last resort, even by a counted one.

# The ways to turn a curve into AP.
SAMPLED, AREA, TRAPEZOID_DROP, TRAPEZOID_SLOPE = range(4)

# Truth tables for combining two masks.
ONLY_ONE, BOTH, EITHER = 6, 8, 14

# What reading a mask can find.
SOUND, CORRUPT_STRING, WRONG_TOTAL, WILD_COORDINATE, TOO_INTRICATE, TOO_LARGE, NO_SIZE = range(7)
