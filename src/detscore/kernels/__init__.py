"""Compiled loops over plain arrays.

Each module is Python that Cython compiles, and its loops run without the GIL. Callers check the
arguments and allocate the outputs: a kernel trusts its indices.
"""

import os
from importlib.machinery import EXTENSION_SUFFIXES

CHECKOUT_FILES = ("setup.py", "src/detscore")


def _refuse_stale_build() -> None:
    """In a checkout, a binary older than its source would silently run the old code."""
    folder = os.path.dirname(__file__)  # noqa: PTH120 (pathlib is slow to import)
    if not all(os.access(f"{folder}/../../../{name}", os.F_OK) for name in CHECKOUT_FILES):
        return
    changed = {entry.name: entry.stat().st_mtime for entry in os.scandir(folder)}
    for name, edited in changed.items():
        module, _, extension = name.partition(".")
        if extension in ("py", "pxd") and module not in ("__init__", "views"):
            built = max(changed.get(module + suffix, 0) for suffix in EXTENSION_SUFFIXES)
            if built < edited:
                raise ImportError(f"The kernel {name} is newer than its build. Run `make build`.")


_refuse_stale_build()
