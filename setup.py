"""Compiles the kernels. Everything else about the package is in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("src/detscore/kernels")
NOT_COMPILED = {"__init__", "views"}
# One copy of Cython's memoryview code for all kernels: they build and import faster.
SHARED_MODULE = "detscore.kernels._shared"
CHECK_BOUNDS = os.environ.get("DETSCORE_CHECK_BOUNDS") == "1"
GENERATED = Path("build/cython-checked" if CHECK_BOUNDS else "build/cython")

# Fused multiply-add is off, since it would change the last bit of an overlap.
if sys.platform == "win32":
    FLAGS = ["/fp:strict", "/FIintrin.h", "/DPREFETCH=(void)"]
    FLAGS += ["/DLEADING_ZEROS=_lzcnt_u64", "/DTRAILING_ZEROS=_tzcnt_u64"]
else:
    FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-DPREFETCH=__builtin_prefetch"]
    FLAGS += ["-DLEADING_ZEROS=__builtin_clzll", "-DTRAILING_ZEROS=__builtin_ctzll"]

extensions = [
    Extension(f"detscore.kernels.{path.stem}", [path.as_posix()], extra_compile_args=FLAGS)
    for path in sorted(KERNELS.glob("*.py"))
    if path.stem not in NOT_COMPILED
]
GENERATED.mkdir(parents=True, exist_ok=True)
shared = Extension(SHARED_MODULE, [(GENERATED / "_shared.c").as_posix()], extra_compile_args=FLAGS)

setup(
    ext_modules=cythonize(
        [*extensions, shared],
        build_dir=str(GENERATED),
        include_path=["src"],
        shared_utility_qualified_name=SHARED_MODULE,
        compiler_directives={
            "language_level": 3,
            "infer_types": True,
            "boundscheck": CHECK_BOUNDS,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
            "auto_pickle": False,
            "show_performance_hints": not CHECK_BOUNDS,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
