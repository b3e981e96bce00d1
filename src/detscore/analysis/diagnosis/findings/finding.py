"""What a check reports, and the least evidence that any check asks for."""

from typing import NamedTuple

FEWEST_FAULTS = 3
FEW_OBJECTS = 10
NOTABLE_GAIN = 0.005
WIDE_GAP = 0.15


class Finding(NamedTuple):
    code: str
    message: str
    """What was seen, with its evidence."""
    next_step: str
    weight: float
    """Roughly the AP at stake. It ranks the findings."""
