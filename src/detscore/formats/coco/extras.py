"""The parts of records that scoring does not need, kept as they came until someone asks."""

import json
from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from detscore.tables.arrays import Ints
from detscore.tables.errors import InputError
from detscore.tables.ragged import Ragged


def decode_json(text: bytes, name: str) -> Any:
    """For text that the scanner has already checked as JSON."""
    try:
        return json.loads(text.decode("utf-8", "surrogatepass"))
    except UnicodeDecodeError as error:
        excerpt = text[max(error.start - 20, 0) : error.start + 20]
        raise InputError(f"{name} is not UTF-8 text: {excerpt!r}. Save it as UTF-8.") from None
    except ValueError as error:
        raise InputError(f"{name} holds a value that cannot be read: {error}.") from None


class JsonValues:
    """One JSON value a row, as text. An empty row is None."""

    def __init__(self, text: Ragged, name: str) -> None:
        self.text = text
        self.name = name

    def __getitem__(self, row: int) -> Any:
        return decode_json(self.text.row(row).tobytes() or b"null", self.name)

    def __iter__(self) -> Iterator[Any]:
        lengths = self.text.lengths
        separated = np.insert(self.text.packed(), np.cumsum(lengths[lengths > 0])[:-1], ord(","))
        values = iter(decode_json(b"[%s]" % separated.tobytes(), self.name))
        return values if lengths.all() else (next(values) if size else None for size in lengths)


class Extras(Mapping[str, Sequence[Any]]):
    """The fields that no schema names, as columns. CVAT's `attributes` are unpacked among them."""

    @abstractmethod
    def records(self) -> Sequence[Mapping[str, Any]]: ...

    @abstractmethod
    def chosen(self, rows: Ints) -> "Extras": ...

    @cached_property
    def _columns(self) -> dict[str, list[Any]]:
        records = self.records()
        columns: dict[str, list[Any]] = {}
        for row, record in enumerate(records):
            if isinstance(record.get("attributes"), dict):
                record = dict(record)
                record.update(record.pop("attributes"))
            for name, value in record.items():
                if name not in columns:
                    columns[name] = [None] * len(records)
                columns[name][row] = value
        return columns

    def __getitem__(self, name: str) -> Sequence[Any]:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


class JsonExtras(Extras):
    """Each row is the text of its members, with a comma before each."""

    def __init__(self, members: Ragged, name: str) -> None:
        self.members = members
        self.name = name

    def records(self) -> Sequence[Mapping[str, Any]]:
        text = self.members.values.tobytes()
        spans = zip(self.members.starts.tolist(), self.members.stops.tolist(), strict=True)
        objects = b"},{".join([text[start + 1 : stop] for start, stop in spans])
        records: list[dict[str, Any]] = decode_json(b"[{%s}]" % objects, self.name)
        return records[: len(self.members)]

    def chosen(self, rows: Ints) -> Extras:
        return JsonExtras(self.members[rows], self.name)

    def __iter__(self) -> Iterator[str]:
        return super().__iter__() if self.members.values.size else iter(())

    def __contains__(self, name: object) -> bool:
        # Spares decoding every record to learn that a field such as crowdIndex is absent.
        if isinstance(name, str) and name.isascii():
            text = self.members.values.tobytes()
            if name.encode() not in text and b"\\u00" not in text:
                return False
        return super().__contains__(name)


class DictExtras(Extras):
    def __init__(self, dicts: Sequence[Mapping[str, Any]], known: Collection[str]) -> None:
        self.dicts = dicts
        self.known = known

    def records(self) -> Sequence[Mapping[str, Any]]:
        return [
            {name: value for name, value in record.items() if name not in self.known}
            for record in self.dicts
        ]

    def chosen(self, rows: Ints) -> Extras:
        return DictExtras([self.dicts[row] for row in rows.tolist()], self.known)

    def __contains__(self, name: object) -> bool:
        return any(name in record or "attributes" in record for record in self.dicts) and (
            super().__contains__(name)
        )


class ColumnExtras(Extras):
    def __init__(self, columns: Mapping[str, Any]) -> None:
        self.columns = columns

    def records(self) -> Sequence[Mapping[str, Any]]:
        values = [np.asarray(column, object).tolist() for column in self.columns.values()]
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*values, strict=True)]

    def chosen(self, rows: Ints) -> Extras:
        return ColumnExtras(
            {name: np.asarray(each, object)[rows] for name, each in self.columns.items()}
        )
