"""Annotations as they were loaded: scanned into columns, and made into dicts only on demand."""

import gc
import io
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

from detscore.formats.coco.json_documents import DocumentReader
from detscore.formats.coco.records import Document, Records
from detscore.formats.coco.schema import Kind, Schema
from detscore.formats.disk.files import FilePath
from detscore.tables.arrays import Ints
from detscore.tables.errors import InputError
from detscore.workers import Workers

RESULT_FIELDS = {
    "image_id": Kind.LABEL,
    "category_id": Kind.LABEL,
    "bbox": Kind.BOX,
    "score": Kind.NUMBER,
    "segmentation": Kind.MASK,
    "keypoints": Kind.NUMBERS,
}
ANNOTATION_FIELDS = {
    **RESULT_FIELDS,
    "id": Kind.TEXT,
    **dict.fromkeys(("area", "iscrowd", "ignore", "num_keypoints"), Kind.NUMBER),
}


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


class _Recording(io.BufferedIOBase):
    """Keeps what is read from a stream. One thread copies a block while another scans."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self.stream = stream
        self.kept = io.BytesIO()

    def read(self, size: int | None = -1) -> bytes:
        data = self.stream.read(size)
        self.kept.write(data)
        return data

    def readinto(self, buffer: Any) -> int:
        count = self.stream.readinto(buffer)
        self.kept.write(buffer[:count])
        return count

    def everything(self) -> bytes:
        self.read()
        return self.kept.getvalue()


class StoredFile(Stored):
    """Keeps the text, since the file may be gone or rewritten by the time that dicts are wanted."""

    def __init__(self, path: FilePath) -> None:
        self.name = os.fsdecode(path)
        with open(path, "rb") as stream:  # noqa: PTH123 (pathlib is slow to import)
            recording = _Recording(stream)
            self.document = self._detections(recording, os.fstat(stream.fileno()).st_size)
            self.text = recording.everything()

    def __deepcopy__(self, memo: dict[int, Any]) -> "StoredFile":
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {"name": self.name, "text": self.text}

    @cached_property
    def document(self) -> Document | None:
        """Scanned again after unpickling."""
        return self._detections(io.BytesIO(self.text), len(self.text))

    def _detections(self, stream: io.BufferedIOBase, size: int) -> Document | None:
        """None for what is no plain detection file: captions, panoptic segments, bare images."""
        document = scanned(stream, size, self.name, schema_of(ANNOTATION_FIELDS, with_masks=False))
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
        schema = schema_of(ANNOTATION_FIELDS, with_masks=True)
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


def schema_of(fields: dict[str, Kind], with_masks: bool) -> Schema:
    skipped: Collection[str] = () if with_masks else ("segmentation",)
    return Schema(fields, skipped=skipped, keep_others=False)


def read_bytes(path: FilePath) -> bytes:
    with open(path, "rb") as stream:  # noqa: PTH123 (pathlib is slow to import)
        return stream.read()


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
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from None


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


def as_list(ids: Any) -> Sequence[Any]:
    """Queries take one id or name, or several."""
    if ids is None:
        return ()
    if hasattr(ids, "tolist"):
        ids = ids.tolist()
    return list(ids) if hasattr(ids, "__iter__") and not isinstance(ids, str) else [ids]
