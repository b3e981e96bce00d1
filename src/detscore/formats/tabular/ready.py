"""Columns that were read straight into their final form. The table has them empty."""

from typing import NamedTuple

import numpy as np

from detscore.formats.joining.labels import Labels
from detscore.tables.arrays import Bools, Floats, Longs


class Ready(NamedTuple):
    numbers: dict[tuple[str, ...], Floats]
    """By the names of the columns that each array stands for."""
    labels: dict[str, Labels]

    def only(self, rows: Bools | slice) -> "Ready":
        numbers = {titles: array[rows] for titles, array in self.numbers.items()}
        labels = {
            title: Labels(column.codes[rows], column.values)
            for title, column in self.labels.items()
        }
        return Ready(numbers, labels)

    def filled(self, title: str, rows: Longs | slice) -> Bools | None:
        """Whether these rows have a value. None if the column is not one of these."""
        if title in self.labels:
            return self.labels[title].codes[rows] >= 0
        for titles, numbers in self.numbers.items():
            if title in titles:
                is_empty: Bools = np.isnan(numbers[rows, titles.index(title)])
                return ~is_empty
        return None


NOTHING_READY = Ready({}, {})
