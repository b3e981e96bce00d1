"""Open Images' tree of classes."""

import os
from typing import Any, NamedTuple

import numpy as np

from detscore.formats.disk.files import FilePath, read_json
from detscore.tables.arrays import Ints, Longs
from detscore.tables.errors import InputError
from detscore.tables.ragged import Ragged


class Hierarchy(NamedTuple):
    """A row for each class."""

    ancestors: Ragged
    descendants: Ragged


def read_hierarchy(path: FilePath, classes: dict[str, int]) -> Hierarchy:
    """Numbers the ancestors that are new to `classes`. The root and each `Part` are left out."""
    above: dict[str, set[str]] = {}

    def visit(node: Any, ancestors: set[str]) -> None:
        for child in node.get("Subcategory", ()):
            above.setdefault(child["LabelName"], set()).update(ancestors)
            visit(child, ancestors | {child["LabelName"]})

    document = read_json(path)
    try:
        visit(document, set())
    except (AttributeError, KeyError, TypeError):
        above.clear()
    if not above.keys() & classes.keys():
        raise InputError(
            f"{os.fsdecode(path)} holds none of the labels' classes in a tree of `LabelName` and "
            "`Subcategory`."
        )
    # A class may hang in the tree twice, with its children under only one of the two.
    for name in above:
        while further := set().union(*(above[each] for each in above[name])) - above[name]:
            above[name] |= further
    for name in sorted(set().union(*(above.get(name, ()) for name in classes))):
        classes.setdefault(name, len(classes))
    is_above = np.zeros((len(classes), len(classes)), bool)
    for name in above.keys() & classes.keys():
        is_above[classes[name], [classes[each] for each in above[name]]] = True
    return Hierarchy(
        *(
            Ragged.from_lengths(table.nonzero()[1].astype(np.int32), table.sum(axis=1))
            for table in (is_above, is_above.T)
        )
    )


def related(label: Ints, relatives: Ragged) -> tuple[Longs, Ints]:
    """Each relative of each label, after that label's place."""
    chosen = relatives[label]
    return np.repeat(np.arange(len(label)), chosen.lengths), chosen.packed()
