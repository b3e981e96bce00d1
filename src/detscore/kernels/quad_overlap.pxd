from detscore.kernels.views cimport *
from detscore.kernels.pairing cimport Overlap
