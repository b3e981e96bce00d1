from detscore.kernels.views cimport *
from detscore.kernels.intervals cimport Intervals
from detscore.kernels.mask_reading cimport MaskReader
from detscore.kernels.pairing cimport Overlap
