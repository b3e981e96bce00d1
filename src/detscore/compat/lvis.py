"""`lvis.lvis` and `lvis.results`."""

import os
from collections.abc import Collection
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detscore.compat import mask
from detscore.compat.dataset import (
    Record,
    SnakeCaseIndexes,
    categories,
    image_ids,
    methods,
    overrides,
    untouched_document,
)
from detscore.compat.files import StoredFile
from detscore.compat.request import places_of
from detscore.compat.results import StoredResults, capped
from detscore.tables.errors import InputError, listed, quoted


class LVIS(SnakeCaseIndexes):
    """An LVIS data set, from a path."""

    def __init__(self, annotation_path: Any) -> None:
        if self._load(StoredFile(annotation_path), lazily=not overrides(self, _INDEXING)):
            self._create_index()

    def _create_index(self) -> None:
        self._index()

    def get_ann_ids(
        self, img_ids: Any = None, cat_ids: Any = None, area_rng: Any = None
    ) -> list[Any]:
        """With `cat_ids` or `area_rng`, annotations that have no area are left out."""
        if img_ids is None:
            found = self.dataset["annotations"]
        else:
            found = [each for image in img_ids for each in self.img_ann_map.get(image, ())]
        if cat_ids is not None:
            wanted = set(cat_ids)
            found = [each for each in found if each["category_id"] in wanted]
        if cat_ids is not None or area_rng is not None:
            smallest, largest = (0, inf) if area_rng is None else area_rng
            found = [each for each in found if smallest < each["area"] < largest]
        return [each["id"] for each in found]

    def get_cat_ids(self) -> list[Any]:
        return list(categories_by_id(self))

    def get_img_ids(self) -> list[Any]:
        return list(image_ids(self))

    def load_anns(self, ids: Collection[Any] | None = None) -> list[Record]:
        return _looked_up(self.anns, ids)

    def load_cats(self, ids: Collection[Any] | None = None) -> list[Record]:
        return _looked_up(self.cats, ids)

    def load_imgs(self, ids: Collection[Any] | None = None) -> list[Record]:
        return _looked_up(self.imgs, ids)

    def ann_to_rle(self, ann: Record) -> mask.Rle:
        return self._rle(ann)

    def ann_to_mask(self, ann: Record) -> NDArray[np.uint8]:
        return mask.decode(self.ann_to_rle(ann))

    def download(self, save_dir: Any, img_ids: Any = None) -> None:
        raise NotImplementedError("detscore downloads nothing. Each image has its `coco_url`.")


class LVISResults(LVIS):
    """Results from a path or a list of dicts: the best `max_dets` of each image, or with -1 all."""

    def __init__(self, lvis_gt: Any, results: Any, max_dets: int = 300) -> None:
        truth, cap = as_lvis(lvis_gt), max_dets if max_dets >= 0 else None
        if cap is not None and overrides(self, _LIMITING):
            everything = StoredResults(results, truth).dataset()["annotations"]
            results, cap = self.limit_dets_per_image(everything, cap), None
        self._stored = StoredResults(results, truth, cap)

    def limit_dets_per_image(self, anns: list[Record], max_dets: int) -> list[Record]:
        return capped(anns, max_dets)

    def get_top_results(self, img_id: Any, score_thrs: float) -> list[Record]:
        return [each for each in self.img_ann_map.get(img_id, ()) if each["score"] > score_thrs]


def as_lvis(given: Any) -> Any:
    return LVIS(given) if isinstance(given, str | os.PathLike) else given


def categories_by_id(source: Any) -> dict[Any, Record]:
    if untouched_document(source):
        return {each["id"]: each for each in categories(source)}
    by_id: dict[Any, Record] = source.cats
    return by_id


def _looked_up(index: dict[Any, Record], ids: Collection[Any] | None) -> list[Record]:
    return list(index.values()) if ids is None else [index[key] for key in ids]


def frequency_groups(source: Any, class_ids: Any, labels: list[str]) -> list[list[int]]:
    """For each of rare, common and frequent, the places of its classes among `class_ids`."""
    by_id = categories_by_id(source)
    frequencies = [by_id.get(key, {}).get("frequency") for key in class_ids]
    for key, frequency in zip(class_ids, frequencies, strict=True):
        if frequency not in labels:
            raise InputError(f"Category {quoted(key)} has no `frequency` among {listed(labels)}.")
    return [places_of(label, frequencies) for label in labels]


_INDEXING = methods(LVIS, "_create_index")
_LIMITING = methods(LVISResults, "limit_dets_per_image")
QUERIES = methods(LVIS, "get_ann_ids", "load_anns", "ann_to_rle")
"""The methods through which lvis' evaluation reads a data set."""
