"""Annotations as they were loaded: read as columns, and made into dicts only on demand."""

import gc
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from detscore.formats.coco.records import Records
from detscore.formats.coco.schema import Kind, Schema
from detscore.tables.arrays import Ints
from detscore.tables.errors import InputError


class WrongInput(InputError, AssertionError):
    """For what pycocotools and lvis refuse with an assertion, which callers may catch."""


class Listing(NamedTuple):
    """Annotations as columns."""

    records: Records
    rows: Ints | None = None
    """The records that count, in order, where that is not all of them as they stand."""
    is_results: bool = False
    """Whether ids are the places in that order, from 1."""


class Stored(ABC):
    @abstractmethod
    def dataset(self) -> dict[str, Any]:
        """Fresh dicts."""

    @abstractmethod
    def listing(self, with_masks: bool) -> Listing | None:
        """None where only the dicts can say what the annotations are."""


def schema_of(fields: dict[str, Kind], with_masks: bool) -> Schema:
    skipped: Collection[str] = () if with_masks else ("segmentation",)
    return Schema(fields, skipped=skipped, keep_others=False)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Dicts by the million set off the cycle collector, which then takes most of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
