from detscore.kernels.views cimport *
from detscore.kernels.ordering cimport sort_descending
