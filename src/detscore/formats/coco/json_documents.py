"""Walks the top level of a COCO file: a document, an array of records, or JSON Lines."""

from io import BufferedIOBase
from typing import Any

from detscore.formats.coco.extras import decode_json
from detscore.formats.coco.growing import GrowingColumns
from detscore.formats.coco.json_blocks import BLOCK_BYTES, JsonBlocks
from detscore.formats.coco.json_lists import ListReader
from detscore.formats.coco.records import Document, Records
from detscore.formats.coco.schema import IMAGES, RECORD_KEYS, Schema
from detscore.tables.errors import InputError, listed
from detscore.tables.sources import Source
from detscore.workers import Workers

FORMAT = "COCO JSON"


class DocumentReader:
    def __init__(
        self,
        stream: BufferedIOBase,
        name: str,
        schema: Schema,
        workers: Workers,
        *,
        size: int | None = None,
        block_bytes: int = BLOCK_BYTES,
    ) -> None:
        self.blocks = JsonBlocks(stream, name, size, block_bytes)
        self.name = name
        self.schemas = {"annotations": schema, "images": IMAGES}
        self.workers = workers

    def read(self) -> Document:
        opener, at = self.blocks.next_byte()
        if not opener:
            raise InputError(f"{self.name} is empty. A model that found nothing should write [].")
        if opener not in b"[{":
            raise self.blocks.syntax_error(at, self.name)
        bare = Source(self.name, FORMAT)
        if opener == b"[":
            records = self._read_array(at, bare, self.schemas["annotations"])
        elif (members := self._read_members(at)) is None:
            lines = ListReader(self.blocks, bare, self.schemas["annotations"], in_array=False)
            records = lines.read(self.workers)
        else:
            self._expect_end()
            return self._document(members)
        self._expect_end()
        return Document(self.name, records)

    def _expect_end(self) -> None:
        trailing, at = self.blocks.next_byte()
        if trailing:
            raise self.blocks.syntax_error(at, self.name)

    def _read_array(self, bracket: int, source: Source, schema: Schema) -> Records:
        first, at = self.blocks.next_byte(bracket + 1)
        if first == b"]":
            self.blocks.advance(at + 1)
            return GrowingColumns(source, schema).finish()
        self.blocks.advance(at)
        reader = ListReader(self.blocks, source, schema, in_array=True)
        # Images mostly end within a block. More threads would scan on into the annotations.
        return reader.read(self.workers._replace(threads=1) if schema is IMAGES else self.workers)

    def _read_members(self, brace: int) -> dict[str, Any] | None:
        """None, with nothing consumed, if the object turns out to be the first of JSON Lines."""
        members: dict[str, Any] = {}
        byte, at = self.blocks.next_byte(brace + 1)
        while byte != b"}":
            key_text, at = self.blocks.value(self._expect(b'"', at)[1], self.name)
            key = decode_json(key_text, self.name)
            if key in RECORD_KEYS and self.blocks.offset == 0:
                return None
            byte, at = self.blocks.next_byte(self._expect(b":", at)[1] + 1)
            if key in self.schemas and byte == b"[":
                source = Source(self.name, FORMAT, key)
                members[key], at = self._read_array(at, source, self.schemas[key]), 0
            else:
                members[key], at = self.blocks.value(at, self.name)
            byte, at = self._expect(b",}", at)
            if byte == b",":
                at += 1
        self.blocks.advance(at + 1)
        return members

    def _expect(self, allowed: bytes, at: int) -> tuple[bytes, int]:
        byte, at = self.blocks.next_byte(at)
        if not byte or byte not in allowed:
            raise self.blocks.syntax_error(at, self.name)
        return byte, at

    def _document(self, members: dict[str, Any]) -> Document:
        annotations, images = members.get("annotations"), members.get("images")
        if not isinstance(annotations, Records):
            raise no_annotations(self.name, list(members))
        if not isinstance(images, Records) and images not in (None, b"null"):
            raise InputError(f"{self.name}: images must be a list.")
        categories = decode_json(members.get("categories", b"null"), self.name)
        return Document(
            self.name, annotations, images if isinstance(images, Records) else None, categories
        )


def no_annotations(name: str, keys: list[str]) -> InputError:
    found = f"Its keys are {listed(keys)}." if keys else "It has no keys."
    return InputError(f"{name} is not in COCO's format: it has no list of annotations. {found}")
