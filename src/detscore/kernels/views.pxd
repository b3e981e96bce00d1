# What the names in views.py mean to the compiler.
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.math cimport exp, fabs, floor, isfinite, log, sqrt, INFINITY, NAN
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdio cimport fclose, feof, fopen, fread, setbuf
from libc.stdlib cimport qsort
from libc.string cimport memcmp, memcpy, memmove

# setup.py names the compiler's own functions for these.
cdef extern from * nogil:
    int count_ones "COUNT_ONES"(uint64_t bits)
    int leading_zeros "LEADING_ZEROS"(uint64_t bits)
    int trailing_zeros "TRAILING_ZEROS"(uint64_t bits)
    void prefetch "PREFETCH"(const void* address)

ctypedef void Void
ctypedef Py_ssize_t Size
ctypedef int64_t Long
ctypedef uint64_t Word
ctypedef float Single

ctypedef const uint8_t[::1] Bytes
ctypedef const int32_t[::1] Ints
ctypedef const int64_t[::1] Longs
ctypedef const uint64_t[::1] Words
ctypedef const float[::1] Singles
ctypedef const double[::1] Floats
ctypedef const uint8_t[:, ::1] ByteRows
ctypedef const int32_t[:, ::1] IntRows
ctypedef const uint64_t[:, ::1] WordRows
ctypedef const double[:, ::1] FloatRows

ctypedef uint8_t[::1] OutBytes
ctypedef int32_t[::1] OutInts
ctypedef int64_t[::1] OutLongs
ctypedef uint64_t[::1] OutWords
ctypedef double[::1] OutFloats
ctypedef int32_t[:, ::1] OutIntRows
ctypedef int64_t[:, ::1] OutLongRows
ctypedef uint64_t[:, ::1] OutWordRows
ctypedef double[:, ::1] OutFloatRows

ctypedef const void* Anything
ctypedef const char* CString
ctypedef const uint8_t* Text
ctypedef uint8_t* BytePointer
ctypedef int32_t* IntPointer
ctypedef int64_t* LongPointer
ctypedef uint64_t* WordPointer
ctypedef double* FloatPointer
ctypedef const double* ConstFloatPointer

cdef enum:
    NUMBER, BOX, NUMBERS, TOKEN, MASK

cdef enum:
    FIXED_POINT_UNITS = 100000
    MAX_MASK_SIDE = 1048576
    MASK_PIXEL_BITS = 32

cdef enum:
    NO_MASK, POLYGONS, RUN_LIST, RUN_STRING

cdef enum:
    COUNTED = 1
    REUSABLE = 2
    COMPETES = 4
    LAST_RESORT = 8
    REGION = 16

cdef enum:
    EXCUSED = 1
    FINDS_NO_GROUP = 2

cdef enum:
    SAMPLED, AREA, TRAPEZOID_DROP, TRAPEZOID_SLOPE

cdef enum:
    ONLY_ONE = 6
    BOTH = 8
    EITHER = 14

cdef enum:
    SOUND, CORRUPT_STRING, WRONG_TOTAL, WILD_COORDINATE, TOO_INTRICATE, TOO_LARGE, NO_SIZE
