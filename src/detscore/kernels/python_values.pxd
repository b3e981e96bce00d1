from detscore.kernels.views cimport *

cdef extern from "Python.h":
    Anything address_in "PyList_GET_ITEM"(object items, Size index)
    bint is_float "PyFloat_CheckExact"(Anything value)
    double float_at "PyFloat_AS_DOUBLE"(Anything value)
