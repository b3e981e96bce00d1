"""Reads COCO ground truth and results from a path, a binary stream or memory."""

import os
from collections.abc import Collection
from typing import Any

from detscore.formats.coco.json_documents import DocumentReader
from detscore.formats.coco.records import Document
from detscore.formats.coco.schema import Schema, annotation_schema, result_schema
from detscore.formats.coco.tables import ground_truth_of, predictions_of
from detscore.formats.files import opened
from detscore.tables.detections import GroundTruth, Predictions
from detscore.workers import Workers


def read_coco_truth(given: Any, shapes: Collection[str], workers: Workers) -> GroundTruth:
    document = _document(given, "ground truth", annotation_schema(shapes), workers)
    return ground_truth_of(document, workers)


def read_coco_predictions(given: Any, shapes: Collection[str], workers: Workers) -> Predictions:
    return predictions_of(_document(given, "predictions", result_schema(shapes), workers), workers)


def _document(given: Any, role: str, schema: Schema, workers: Workers) -> Document:
    if isinstance(given, str | os.PathLike):
        with opened(given) as stream:
            size = os.fstat(stream.fileno()).st_size or None
            return DocumentReader(stream, os.fsdecode(given), schema, workers, size=size).read()
    if hasattr(given, "readinto"):
        return DocumentReader(given, str(getattr(given, "name", role)), schema, workers).read()
    from detscore.formats.coco.in_memory import document_in_memory

    return document_in_memory(given, role, schema)
