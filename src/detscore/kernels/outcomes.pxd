from detscore.kernels.views cimport *
