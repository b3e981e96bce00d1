from detscore.kernels.views cimport *

cdef void sort_descending(
    IntPointer rows, Size count, ConstFloatPointer values, IntPointer spare
) noexcept nogil
