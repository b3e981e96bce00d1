"""What is measured. Each module here adds its DEFAULT_WORKLOADS and EXTRA_WORKLOADS."""

from importlib import import_module
from pkgutil import iter_modules

from benchmarks.workload import Workload

DEFAULT_WORKLOADS: dict[str, Workload] = {}
EXTRA_WORKLOADS: dict[str, Workload] = {}
for _found in iter_modules(__path__):
    _module = import_module(f"{__name__}.{_found.name}")
    DEFAULT_WORKLOADS |= _module.DEFAULT_WORKLOADS
    EXTRA_WORKLOADS |= getattr(_module, "EXTRA_WORKLOADS", {})

WORKLOADS = DEFAULT_WORKLOADS | EXTRA_WORKLOADS
