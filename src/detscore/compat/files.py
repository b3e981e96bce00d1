"""JSON files as the drop-in loads them: scanned into columns, or else decoded into dicts."""

import io
import json
import os
from functools import cached_property
from typing import Any

from detscore.compat.stored import Listing, Stored, WrongInput, collector_paused, schema_of
from detscore.formats.coco.json_documents import DocumentReader
from detscore.formats.coco.records import Document
from detscore.formats.coco.schema import ANNOTATION_FIELDS, Schema
from detscore.formats.disk.files import FilePath
from detscore.tables.errors import InputError
from detscore.workers import Workers


class StoredFile(Stored):
    """Keeps the text, since the file may be gone or rewritten by the time that dicts are wanted."""

    def __init__(self, path: FilePath) -> None:
        self.name = os.fsdecode(path)
        with open(path, "rb") as stream:  # noqa: PTH123 (pathlib is slow to import)
            self.text = stream.read()

    def __deepcopy__(self, memo: dict[int, Any]) -> "StoredFile":
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {"name": self.name, "text": self.text}

    @cached_property
    def document(self) -> Document | None:
        """None for what is no plain detection file: captions, panoptic segments, bare images."""
        document = self._scanned(with_masks=False)
        if document is None or document.images is None or not document.categories:
            return None
        try:
            document.images.labels("id")
            document.annotations.labels("image_id")
            document.annotations.labels("category_id")
        except InputError:
            return None
        return document

    @cached_property
    def _with_masks(self) -> Document | None:
        return self._scanned(with_masks=True)

    def _scanned(self, with_masks: bool) -> Document | None:
        schema = schema_of(ANNOTATION_FIELDS, with_masks)
        return scanned(io.BytesIO(self.text), len(self.text), self.name, schema)

    def dataset(self) -> dict[str, Any]:
        dataset = decoded(self.text, self.name)
        if not isinstance(dataset, dict):
            raise WrongInput(
                f"{self.name} holds a {type(dataset).__name__}, not a dict of images, annotations "
                "and categories. Load results with loadRes."
            )
        return dataset

    def listing(self, with_masks: bool) -> Listing | None:
        document = self._with_masks if with_masks else self.document
        return None if document is None else Listing(document.annotations)


def scanned(stream: io.BufferedIOBase, size: int, name: str, schema: Schema) -> Document | None:
    """None for what the scanner refuses. It may still be JSON that a subclass understands."""
    try:
        return DocumentReader(stream, name, schema, Workers(), size=size or None).read()
    except InputError:
        return None


def decoded(text: bytes, name: str) -> Any:
    import msgspec

    try:
        with collector_paused():
            try:
                return msgspec.json.decode(text)
            except msgspec.DecodeError:
                # Three times slower, but it reads the NaN and Infinity that Python writes.
                return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from None
