"""Where a table's rows came from."""

from collections.abc import Sequence
from typing import Any

from detscore.formats.joining.keys import as_number
from detscore.tables.arrays import Longs
from detscore.tables.catalogs import Attributes, Key
from detscore.tables.sources import Source


class NumberedLines(Source):
    def __init__(self, name: str, first_line: int) -> None:
        super().__init__(name, "CSV")
        self.first_line = first_line

    def describe(self, record: int) -> str:
        return f"{self.name}:{self.first_line + record}"


class RowSource(Source):
    """The rows of `listing` that hold a shape. `is_text`: its cells have no types of their own."""

    is_table = True

    def __init__(self, listing: Source, *, is_text: bool = False) -> None:
        super().__init__(listing.name, listing.format)
        self.listing = listing
        self.is_text = is_text
        self.rows: Longs | None = None
        self.ids: Sequence[Any] | None = None
        self.others: Attributes = {}

    def describe(self, record: int) -> str:
        return self.listing.describe(record if self.rows is None else int(self.rows[record]))

    def key(self, record: int) -> Key:
        key = None if self.ids is None else self.ids[record].as_py()
        return self.describe(record) if key is None else as_number(str(key).removesuffix(".0"))

    @property
    def attributes(self) -> Attributes:
        return self.others
