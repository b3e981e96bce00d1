"""Exchanges values between the ranks of torch.distributed, if the caller has set it up."""

import sys
from typing import Any, TypeVar

Value = TypeVar("Value")


def from_all_ranks(own: Value, group: Any = None) -> list[Value]:
    """Every rank's value, in the order of the ranks. Every rank of the `group` must call it."""
    # A process that has not imported it has no other ranks.
    distributed = sys.modules.get("torch.distributed")
    if distributed is None or not (distributed.is_available() and distributed.is_initialized()):
        return [own]
    # It is -1 for a process outside the group.
    values = [own] * max(distributed.get_world_size(group), 1)
    if len(values) > 1:
        distributed.all_gather_object(values, own, group=group)
    return values
