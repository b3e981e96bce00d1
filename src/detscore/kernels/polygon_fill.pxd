from detscore.kernels.views cimport *
from detscore.kernels.intervals cimport Intervals

cdef Size check_polygons(
    ConstFloatPointer numbers, Size count, Long width, FloatPointer hull
) noexcept nogil
cdef int fill_polygons(
    Intervals stack, ConstFloatPointer numbers, Size count, Long height, Long width
) except -1 nogil
