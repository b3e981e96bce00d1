from detscore.kernels.views cimport *

cimport cython

@cython.final
cdef class Integrator:
    cdef Size method
    cdef Floats grid
    cdef double epsilon
    cdef OutFloats envelope
    cdef readonly OutFloats samples
    cdef OutLongs needed  # For each grid value, the true positive that it reads,
    cdef Size needed_for  # given this many objects.

    cdef double _integrate(self, LongPointer false_ahead, Size found, Size objects) noexcept nogil
    cdef Void _place_grid(self, Size objects) noexcept nogil
