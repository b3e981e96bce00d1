"""The images and the classes that a table's rows point into."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import numpy as np

from detscore.tables.arrays import Floats, Ints

Value = TypeVar("Value")
Key: TypeAlias = int | str
Attributes: TypeAlias = Mapping[str, Sequence[Any]]
"""Named values, one for each row, with None where a row has none."""


def key_order(keys: Sequence[Key]) -> Ints:
    """Integers by value, then names by code point."""
    try:
        if sorted(keys) == keys:
            return np.arange(len(keys), dtype=np.int32)
        order = sorted(range(len(keys)), key=keys.__getitem__)
    except TypeError:
        order = sorted(range(len(keys)), key=lambda at: (isinstance(keys[at], str), keys[at]))
    return np.array(order, np.int32)


def in_key_order(keys: Sequence[Key]) -> list[Key]:
    return reordered(keys, key_order(keys))


def reordered(values: Sequence[Value], order: Ints) -> list[Value]:
    is_in_order = np.array_equal(order, np.arange(len(values)))
    return list(values if is_in_order else map(values.__getitem__, order.tolist()))


def known_sizes(sizes: Floats) -> Floats:
    """With NaN for both sides where either is unfit: converters write 0 or -1 for unknown."""
    is_fit = (sizes > 0) & np.isfinite(sizes)
    return np.where(is_fit[:, :1] & is_fit[:, 1:], sizes, np.nan)


@dataclass(frozen=True, eq=False)
class Images:
    """In ground truth they are in `key_order`, which decides between equal scores."""

    keys: Sequence[Key]
    file_names: Sequence[str | None]
    sizes: Floats
    """Width and height, or NaN."""
    attributes: Attributes = field(default_factory=dict)
    has_ids: bool = True
    """If not, the keys are made from the names of files."""
    folders: Sequence[str] = ()
    """Where the pictures may be, the likeliest first."""

    @classmethod
    def of_keys(cls, keys: Sequence[Key]) -> "Images":
        return cls(keys, [None] * len(keys), np.full((len(keys), 2), np.nan))

    def __len__(self) -> int:
        return len(self.keys)


@dataclass(frozen=True, eq=False)
class Classes:
    """In ground truth they are in the order of their ids, and no two have one name."""

    ids: Sequence[Key]
    names: Sequence[str]
    declared: bool = True
    """Whether the input lists its classes. If not, these are just the ones that occur in it."""
    attributes: Attributes = field(default_factory=dict)

    @classmethod
    def of_ids(cls, ids: Sequence[Key]) -> "Classes":
        return cls(ids, [str(key) for key in ids], declared=False)

    def __len__(self) -> int:
        return len(self.ids)

    def chosen(self, indices: Sequence[int]) -> "Classes":
        def pick(values: Sequence[Any]) -> list[Any]:
            return [values[index] for index in indices]

        attributes = {name: pick(self.attribute(name)) for name in self.attributes}
        return Classes(pick(self.ids), pick(self.names), self.declared, attributes)

    def records(self) -> list[dict[str, Any]]:
        """As COCO's `categories`."""
        columns = {name: self.attribute(name) for name in self.attributes}
        columns |= {"id": self.ids, "name": self.names}
        return [
            {name: values[at] for name, values in columns.items() if values[at] is not None}
            for at in range(len(self))
        ]

    def attribute(self, name: str) -> Sequence[Any]:
        """None for classes that lack it, such as those that only predictions name."""
        values = list(self.attributes.get(name, ()))
        return values + [None] * (len(self) - len(values))
