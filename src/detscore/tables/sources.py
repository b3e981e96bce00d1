"""Where a table's rows came from, so that a message or an audit can name the record to edit."""

from detscore.tables.catalogs import Attributes, Key


class Source:
    """A list of records. Formats whose records have ids or lines of their own subclass it."""

    def __init__(self, name: str, format: str, section: str = "") -> None:
        self.name = name
        self.format = format
        self.section = section

    def describe(self, record: int) -> str:
        return (
            f"{self.name}: {self.section}[{record}]" if self.section else f"{self.name}[{record}]"
        )

    def key(self, record: int) -> Key:
        """What the user would look for: an annotation id, `file:line`, or else the index."""
        return record

    @property
    def attributes(self) -> Attributes:
        """What else the input says of each record."""
        return {}
