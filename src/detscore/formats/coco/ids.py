"""Annotation ids, which name records in messages and play no part in scoring."""

import numpy as np

from detscore.formats.coco.extras import JsonValues
from detscore.formats.coco.records import Records
from detscore.tables.catalogs import Attributes, Key
from detscore.tables.detections import GroundTruth
from detscore.tables.errors import quoted
from detscore.tables.fingerprint import repeated, text_hashes
from detscore.tables.sources import Source


class AnnotationSource(Source):
    """Records that have ids, and perhaps fields of their own."""

    def __init__(self, records: Records) -> None:
        super().__init__(records.source.name, records.source.format, records.source.section)
        self.listing = records.source
        self.ids = records.columns.get("id")
        self.others = records.others

    def describe(self, record: int) -> str:
        place = self.listing.describe(record)
        key = None if self.ids is None else self.ids[record]
        return place if key is None else f"{place} (id {quoted(key)})"

    def key(self, record: int) -> Key:
        key = None if self.ids is None else self.ids[record]
        return key if isinstance(key, int | str) else record

    @property
    def attributes(self) -> Attributes:
        return {} if self.others is None else self.others


def noting_odd_ids(truth: GroundTruth, records: Records) -> GroundTruth:
    """pycocotools does match by id, and so goes wrong on these."""
    ids = records.columns.get("id")
    if ids is None:
        return truth
    if isinstance(ids, JsonValues):
        hashes = np.zeros(len(truth), np.uint64)
        ids.text.fold_into(hashes)
    else:
        hashes = text_hashes(ids)
    has_id = records.has("id")
    differs = "pycocotools scores such files wrongly, so its figures will differ."
    truth = truth.noting_rows(
        (hashes == text_hashes([0])) & has_id, "annotation", f"with id 0: {differs}"
    )
    return truth.noting_rows(
        repeated(hashes) & has_id, "annotation", f"with a repeated id: {differs}"
    )
