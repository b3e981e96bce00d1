cimport cython

from detscore.kernels.views cimport *

@cython.final
cdef class Intervals:
    cdef OutLongs edges
    cdef Size top

    cdef LongPointer reserve(self, Size more) except NULL nogil
    cdef void keep_from(self, Size first, Size destination) noexcept nogil
    cdef int combine(
        self, Size left, Size left_stop, Size right, Size right_stop, Long shift, Size table
    ) except -1 nogil
    cdef Long area(self, Size first, Size stop) noexcept nogil
    cdef Long shared(self, Size left, Size left_stop, Size right, Size right_stop) noexcept nogil
    cdef Long measure(self, Size first, Long height, FloatPointer xywh) noexcept nogil
    cdef int push_band(self, Size first, Size stop, Long height, Long depth) except -1 nogil
