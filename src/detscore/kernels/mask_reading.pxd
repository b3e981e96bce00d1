cimport cython

from detscore.kernels.views cimport *
from detscore.kernels.intervals cimport Intervals
from detscore.kernels.polygon_fill cimport check_polygons, fill_polygons

@cython.final
cdef class MaskReader:
    cdef Bytes forms
    cdef IntRows sizes
    cdef Bytes characters
    cdef Longs character_starts
    cdef Longs character_stops
    cdef Floats numbers
    cdef Longs number_starts
    cdef Longs number_stops

    cdef Size push(self, Intervals stack, Size row) except -1 nogil
