"""Reads COCO ground truth and results from a path, a binary stream or memory."""

import os
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from detscore.formats.coco.json_documents import DocumentReader
from detscore.formats.coco.records import Document
from detscore.formats.coco.schema import Schema, annotation_schema, result_schema
from detscore.formats.coco.tables import ground_truth_of, predictions_of
from detscore.formats.disk.files import opened
from detscore.formats.outlines import with_corners
from detscore.tables.detections import GroundTruth, Predictions
from detscore.workers import Workers


class JsonShards(NamedTuple):
    name: str
    paths: Sequence[str]


def read_coco_truth(given: Any, shapes: Collection[str], workers: Workers) -> GroundTruth:
    schema = annotation_schema(_scanned(shapes))
    truth = ground_truth_of(_document(given, "ground truth", schema, workers), workers)
    return with_corners(truth) if "corners" in shapes else truth


def read_coco_predictions(given: Any, shapes: Collection[str], workers: Workers) -> Predictions:
    schema = result_schema(_scanned(shapes))
    predictions = predictions_of(_document(given, "predictions", schema, workers), workers)
    # Predicted polygons are masks, unless oriented boxes alone are asked for.
    return with_corners(predictions) if list(shapes) == ["corners"] else predictions


def _scanned(shapes: Collection[str]) -> Collection[str]:
    return {*shapes, "masks"} if "corners" in shapes else shapes


def _document(given: Any, role: str, schema: Schema, workers: Workers) -> Document:
    if isinstance(given, JsonShards):
        from detscore.formats.coco.merging import merged_documents

        documents = [_document(path, role, schema, workers) for path in given.paths]
        return merged_documents(documents, given.name)
    if isinstance(given, str | os.PathLike):
        with opened(given) as stream:
            size = (stream.seekable() and os.fstat(stream.fileno()).st_size) or None
            return DocumentReader(stream, os.fsdecode(given), schema, workers, size=size).read()
    if hasattr(given, "readinto"):
        return DocumentReader(given, str(getattr(given, "name", role)), schema, workers).read()
    from detscore.formats.coco.in_memory import document_in_memory

    return document_in_memory(given, role, schema)
