from detscore.kernels.views cimport *

cdef double nearest_double(Word digits, Size exponent) noexcept nogil
