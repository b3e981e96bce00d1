from detscore.kernels.views cimport *
from detscore.kernels.json_values cimport (
    read_number, read_numbers, read_string, skip_space, skip_value
)

cdef enum:
    IN_NUMBERS, IN_CHARACTERS, IN_OTHERS
