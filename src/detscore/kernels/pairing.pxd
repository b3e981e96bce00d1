from detscore.kernels.views cimport *

cdef class Overlap:
    cdef FloatRows object_hulls
    cdef FloatRows prediction_hulls
    cdef double margin

    cdef int start_image(self, Size object_count) except -1 nogil
    cdef double shared_hull_area(self, Size prediction, Size object_row) noexcept nogil
    cdef double measure(
        self, Size prediction, Size object_row, Size slot, bint region, double floor
    ) except -1 nogil
