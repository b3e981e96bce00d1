"""Where a table's rows came from, so that a message or an audit can name the record to edit."""

from collections.abc import Sequence

from detscore.tables.arrays import Ints
from detscore.tables.catalogs import Attributes, Key


class Source:
    """A list of records. Formats whose records have ids or lines of their own subclass it."""

    usual_protocol = ""
    """The protocol of the tool that files of this format are usually scored with."""
    titles: Sequence[str] = ()
    """The names of a table's columns, once it has been read."""
    is_table = False
    """Whether it is a file or a frame of rows, where images have no records of their own."""
    class_list = ""
    """The file that named the classes, if it was merely found beside the input."""

    def __init__(self, name: str, format: str, section: str = "") -> None:
        self.name = name
        self.format = format
        self.section = section

    def describe(self, record: int) -> str:
        return (
            f"{self.name}: {self.section}[{record}]" if self.section else f"{self.name}[{record}]"
        )

    @property
    def class_origin(self) -> str:
        """To follow a mention of the classes in a message."""
        return f" in {self.class_list}" if self.class_list else ""

    def key(self, record: int) -> Key:
        """What the user would look for: an annotation id, `file:line`, or else the index."""
        return record

    @property
    def attributes(self) -> Attributes:
        """What else the input says of each record."""
        return {}


class LineSource(Source):
    """Records that are each known by a file, and by a line or another place in it."""

    def __init__(
        self, name: str, format: str, paths: Sequence[str], files: Ints, lines: Ints | list[str]
    ) -> None:
        super().__init__(name, format)
        self.paths = paths
        self.files = files
        self.lines = lines

    def describe(self, record: int) -> str:
        return f"{self.paths[self.files[record]]}:{self.lines[record]}"

    def key(self, record: int) -> Key:
        return self.describe(record)
