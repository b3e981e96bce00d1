cimport cython

from detscore.kernels.views cimport *
from detscore.kernels.intervals cimport Intervals
from detscore.kernels.polygon_fill cimport check_polygons, fill_polygons

@cython.final
cdef class MaskReader:
    cdef Bytes forms
    cdef IntRows sizes
    cdef Longs starts
    cdef Longs stops
    cdef Bytes characters
    cdef Floats numbers

    cdef Size push(self, Intervals stack, Size row) except -1 nogil
