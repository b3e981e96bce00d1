from detscore.kernels.views cimport *
from detscore.kernels.decimals cimport nearest_double

cdef Size skip_space(Text text, Size at) noexcept nogil
cdef Size skip_string(Text text, Size at) noexcept nogil
cdef Size skip_value(Text text, Size at, Size depth) noexcept nogil
cdef Size read_string(Text text, Size at, BytePointer out, LongPointer length) noexcept nogil
cdef Size read_number(Text text, Size at, FloatPointer value) noexcept nogil
cdef Size read_numbers(Text text, Size at, FloatPointer out, LongPointer length) noexcept nogil
