from detscore.kernels.views cimport *
from detscore.kernels.curves cimport Integrator
