"""What is measured. Each module here is a section of the table.

Its docstring gives the section's title and description. `DEFAULT_WORKLOADS` are the rows, and
`EXTRA_WORKLOADS`, if there are any, are run only when asked for.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

from benchmarks.workload import Workload

# The other modules follow these, by name.
FIRST = (
    *("coco_json", "untuned", "one_thread", "protocols", "small", "real"),
    *("command", "training", "drop_in", "analyses"),
)


class Group(NamedTuple):
    about: str
    workloads: dict[str, Workload]


GROUPS: list[Group] = []
DEFAULT_WORKLOADS: dict[str, Workload] = {}
EXTRA_WORKLOADS: dict[str, Workload] = {}
for _name in dict.fromkeys([*FIRST, *(found.name for found in iter_modules(__path__))]):
    _module = import_module(f"{__name__}.{_name}")
    _extra = getattr(_module, "EXTRA_WORKLOADS", {})
    GROUPS.append(Group(_module.__doc__.strip(), _module.DEFAULT_WORKLOADS | _extra))
    DEFAULT_WORKLOADS |= _module.DEFAULT_WORKLOADS
    EXTRA_WORKLOADS |= _extra

WORKLOADS = DEFAULT_WORKLOADS | EXTRA_WORKLOADS
