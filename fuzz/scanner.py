"""The JSON scanner, on any text: against itself in small blocks, and against Python's `json`."""

import io
import json
import math
from contextlib import suppress

import numpy as np

from detscore import InputError
from detscore.formats.coco import json_blocks, json_lists
from detscore.formats.coco.json_documents import DocumentReader
from detscore.formats.coco.records import Document, Records
from detscore.formats.coco.schema import annotation_schema
from detscore.formats.coco.tables import ground_truth_of, predictions_of
from detscore.workers import ONE_THREAD

SCHEMA = annotation_schema(["masks", "keypoints"])
SCHEMA.bulky = ["keypoints"]
# The sanitizer guards the ends of arrays on the heap, but not those in pages of their own.
json_blocks.mapped = json_lists.mapped = np.zeros


def check(data: bytes) -> None:
    whole, in_blocks = _scanned(data, len(data) + 8), _scanned(data, 16 + len(data) // 3)
    if whole is None or in_blocks is None:
        assert whole is in_blocks, "the size of the blocks decided whether it is valid"
        return
    assert _contents(whole.annotations) == _contents(in_blocks.annotations)
    if data.startswith(b"[") and b"\0" not in data:
        # Strings in fields that nobody asked for are not decoded, so need not be UTF-8.
        records = json.loads(data.decode("latin-1"), parse_int=float, strict=False)
        assert len(records) == len(whole.annotations)
        for record, score in zip(records, whole.annotations.numbers("score", 0), strict=True):
            if isinstance(record.get("score"), float):
                assert record["score"] == score or math.isnan(record["score"])
    for as_table, document in ((ground_truth_of, whole), (predictions_of, in_blocks)):
        with suppress(InputError):
            dict(as_table(document, ONE_THREAD).source.attributes)


def _scanned(data: bytes, block_bytes: int) -> Document | None:
    with suppress(InputError):
        stream = io.BytesIO(data)
        return DocumentReader(stream, "input", SCHEMA, ONE_THREAD, block_bytes=block_bytes).read()
    return None


def _contents(records: Records) -> list[bytes]:
    columns = [records.present, records.numbers("score", 0), records.numbers("area", 0)]
    if "bbox" in records.columns:
        columns.append(records.columns["bbox"][records.has("bbox")])
    if masks := records.columns.get("segmentation"):
        columns += [masks.forms, masks.characters.packed(), masks.numbers.packed()]
    if poses := records.columns.get("keypoints"):
        columns.append(poses.packed() + 0.0)  # Fixed point has no negative zero.
    return [column.tobytes() for column in columns]
