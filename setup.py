"""Compiles the kernels. Everything else about the package is in pyproject.toml."""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("src/detscore/kernels")
NOT_COMPILED = {"__init__", "views"}
# One copy of Cython's memoryview code for all kernels: they build and import faster.
SHARED_MODULE = "detscore.kernels._shared"
CHECK_BOUNDS = os.environ.get("DETSCORE_CHECK_BOUNDS") == "1"
GENERATED = Path("build/cython-checked" if CHECK_BOUNDS else "build/cython")

# Kernels call these by their first names. The others are GCC's or Clang's, and MSVC's.
INTRINSICS = [
    ("COUNT_ONES", "__builtin_popcountll", "__popcnt64"),
    ("LEADING_ZEROS", "__builtin_clzll", "_lzcnt_u64"),
    ("TRAILING_ZEROS", "__builtin_ctzll", "_tzcnt_u64"),
    ("PREFETCH", "__builtin_prefetch", "(void)"),
]
# Fused multiply-add is off, since it would change the last bit of an overlap.
if sys.platform == "win32":
    FLAGS = ["/fp:strict", "/FIintrin.h", *(f"/D{name}={own}" for name, _, own in INTRINSICS)]
else:
    FLAGS = ["-O3", "-g0", "-ffp-contract=off", *(f"-D{name}={own}" for name, own, _ in INTRINSICS)]
    if sysconfig.get_platform().endswith("x86_64"):
        FLAGS.append("-mpopcnt")  # NumPy's own wheels need it too.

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
