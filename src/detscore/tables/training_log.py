"""What every kind of training log is read into."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

LOSS = "loss"
"""Stands for the task of an entry that holds a loss, and names its one figure."""


class Entry(NamedTuple):
    """One task's figures on one split: under our names, from 0 to 1, with NaN for undefined."""

    step: int
    task: str
    split: str
    figures: Mapping[str, float]
    protocol: str = ""
    """The rule that the figures were scored by."""

    @classmethod
    def of_loss(cls, step: int, split: str, loss: float) -> "Entry":
        return cls(step, LOSS, split, {LOSS: loss})


@dataclass
class TrainingLog:
    format: str
    unit: str
    """What a step counts: "epoch", "iteration", or "step" if the log does not tell."""
    entries: list[Entry] = field(default_factory=list)
    """As they were written, with those of restarted runs."""
    notes: list[str] = field(default_factory=list)
