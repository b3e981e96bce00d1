"""A model's results, as `loadRes` and `LVISResults` load them."""

import os
import warnings
from operator import itemgetter
from typing import Any

import numpy as np

from detscore.compat.dataset import Record, image_ids
from detscore.compat.files import decoded, scanned
from detscore.compat.result_dicts import complete, dicts_of, says_it_all
from detscore.compat.stored import Listing, Stored, WrongInput, schema_of
from detscore.formats.coco.in_memory import FORMAT, records_in_memory
from detscore.formats.coco.records import Records
from detscore.formats.coco.schema import RESULT_FIELDS, Schema
from detscore.formats.disk.files import read_bytes
from detscore.kernels.ordering import rank_in_images
from detscore.scoring.ranking import grouped
from detscore.tables.arrays import Ints
from detscore.tables.errors import InputError, InputWarning, counted, listed
from detscore.tables.sources import Source


class StoredResults(Stored):
    """From a path, a list of dicts or an (N, 7) array, none of which is ever changed.

    `image_cap` keeps the best so many of each image, as lvis does.
    """

    def __init__(self, given: Any, truth: Any, image_cap: int | None = None) -> None:
        self.truth = truth
        self.image_cap = image_cap
        self.name = "results"
        self.records: Records | None = None
        self.dicts: list[Record] = []
        if isinstance(given, str | os.PathLike):
            self.name = os.fsdecode(given)
            with open(given, "rb") as stream:  # noqa: PTH123 (pathlib is slow to import)
                size = os.fstat(stream.fileno()).st_size
                schema = Schema(RESULT_FIELDS, bulky=["keypoints"])
                document = scanned(stream, size, self.name, schema)
            if document and says_it_all(document.annotations):
                self.records = document.annotations
            else:
                given = decoded(read_bytes(given), self.name)
        elif isinstance(given, np.ndarray):
            self.records = records_of(given)
        if self.records is None:
            if not isinstance(given, list | tuple):
                raise WrongInput(f"{self.name} must be a list, not a {type(given).__name__}.")
            self.dicts = list(given)
        self._refuse_unknown_images()

    def _refuse_unknown_images(self) -> None:
        if self.records is not None:
            used = set(self.records.labels("image_id").values)
        else:
            try:
                used = set(map(itemgetter("image_id"), self.dicts))
            except (KeyError, TypeError):
                raise InputError(f"Each of {self.name} must be a dict with an image_id.") from None
        if unknown := used.difference(image_ids(self.truth)):
            raise WrongInput(
                f"Results do not correspond to current coco set: {self.name} refers to "
                f"{counted(len(unknown), 'image')} that the ground truth lacks "
                f"({listed(sorted(unknown, key=str))}). Are both from the same split?"
            )

    def listing(self, with_masks: bool) -> Listing | None:
        records = (
            records_of(self.dicts, with_masks, self.name) if self.records is None else self.records
        )
        # The first result decides how all are sized, so only alike ones can stay in columns.
        for field in ("bbox", "segmentation"):
            if not records.all_have(field) and records.has(field).any():
                return None
        if with_masks and len(records) and not records.all_have("segmentation"):
            message = f"{self.name} holds no masks, so its boxes are scored as rectangular masks."
            warnings.warn(message, InputWarning, stacklevel=2)
            return None
        rows = None if self.image_cap is None else _rows_under(self.image_cap, records)
        return Listing(records, rows, is_results=True)

    def dataset(self) -> dict[str, Any]:
        results = list(map(dict, self.dicts)) if self.records is None else dicts_of(self.records)
        if self.image_cap is not None:
            results = capped(results, self.image_cap)
        labels = self.truth.dataset
        dataset = {"info": dict(labels.get("info") or {}), "images": list(labels["images"])}
        if results and "caption" in results[0]:
            used = {each["image_id"] for each in results}
            dataset["images"] = [image for image in labels["images"] if image["id"] in used]
        else:
            dataset["categories"] = list(map(dict, labels.get("categories", ())))
            complete(results, self.truth)
        for number, result in enumerate(results, 1):
            result["id"] = number
        return {**dataset, "annotations": results}


def records_of(given: Any, with_masks: bool = False, name: str = "results") -> Records:
    return records_in_memory(given, Source(name, FORMAT), schema_of(RESULT_FIELDS, with_masks))


def capped(results: list[Record], image_cap: int) -> list[Record]:
    return [results[row] for row in _rows_under(image_cap, records_of(results)).tolist()]


def _rows_under(image_cap: int, records: Records) -> Ints:
    """Image by image. An image above the cap is in order of score, and the others as given."""
    records.require("score")
    image, keys = records.labels("image_id")
    rows, starts = grouped(image, len(keys))
    if not (above := np.diff(starts) > image_cap).any():
        return rows
    places = np.empty(len(rows), np.int32)
    rank_in_images(records.numbers("score", 0) * above[image], image, 0, starts, rows, places)
    return rows[places < image_cap]
