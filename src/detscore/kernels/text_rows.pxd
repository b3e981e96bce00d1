from detscore.kernels.views cimport *
from detscore.kernels.json_values cimport read_number
