"""`pycocotools.coco`."""

import os
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detscore.compat import mask as maskUtils
from detscore.compat.dataset import Dataset, Record, categories, image_ids, methods, overrides
from detscore.compat.files import StoredFile
from detscore.compat.request import as_list
from detscore.compat.result_dicts import dicts_of
from detscore.compat.results import StoredResults, records_of

__all__ = ["COCO", "maskUtils"]


class COCO(Dataset):
    """From a path or a dict. Or make an empty one, assign `dataset` and call `createIndex`."""

    _say: Callable[[str], Any] = staticmethod(lambda line: print(line))

    def __init__(self, annotation_file: Any = None) -> None:
        if annotation_file is None:
            return
        self._say("loading annotations into memory...")
        started = perf_counter()
        if isinstance(annotation_file, str | os.PathLike):
            lazily = not overrides(self, _INDEXING)
            has_dicts = self._load(StoredFile(annotation_file), lazily=lazily)
        elif has_dicts := isinstance(annotation_file, dict):
            self.dataset = annotation_file
        else:
            raise TypeError(f"COCO takes a path or a dict, not a {type(annotation_file).__name__}.")
        self._say(f"Done (t={perf_counter() - started:0.2f}s)")
        if has_dicts:
            self.createIndex()
        else:
            self._say_indexed()

    def createIndex(self) -> None:
        self._index()
        self._say_indexed()

    def _say_indexed(self) -> None:
        self._say("creating index...")
        self._say("index created!")

    def info(self) -> None:
        for key, value in self.dataset["info"].items():
            self._say(f"{key}: {value}")

    def getAnnIds(
        self, imgIds: Any = (), catIds: Any = (), areaRng: Any = (), iscrowd: Any = None
    ) -> list[Any]:
        """Each filter that is given must hold. Both ends of `areaRng` are excluded."""
        if images := as_list(imgIds):
            found = [each for image in images for each in self.imgToAnns.get(image, ())]
        else:
            found = self.dataset["annotations"]
        found = _having(found, "category_id", catIds)
        if bounds := as_list(areaRng):
            found = [each for each in found if bounds[0] < each["area"] < bounds[1]]
        if iscrowd is not None:
            found = [each for each in found if each.get("iscrowd", 0) == iscrowd]
        return [each["id"] for each in found]

    def getCatIds(self, catNms: Any = (), supNms: Any = (), catIds: Any = ()) -> list[Any]:
        found = categories(self)
        for field, wanted in (("name", catNms), ("supercategory", supNms), ("id", catIds)):
            found = _having(found, field, wanted)
        return [each["id"] for each in found]

    def getImgIds(self, imgIds: Any = (), catIds: Any = ()) -> list[Any]:
        """The images among `imgIds` that hold every one of `catIds`."""
        images, classes = as_list(imgIds), as_list(catIds)
        if not images and not classes:
            return list(image_ids(self))
        holding = [set(self.catToImgs.get(key, ())) for key in classes]
        found = set(images) if images else holding.pop(0)
        for each in holding:
            found &= each
        return list(found)

    def loadAnns(self, ids: Any = ()) -> list[Record]:
        return [self.anns[key] for key in as_list(ids)]

    def loadCats(self, ids: Any = ()) -> list[Record]:
        return [self.cats[key] for key in as_list(ids)]

    def loadImgs(self, ids: Any = ()) -> list[Record]:
        return [self.imgs[key] for key in as_list(ids)]

    def loadRes(self, resFile: Any) -> "COCO":
        """Results from a path, a list of dicts or an (N, 7) array, which are left as they are."""
        return COCO()._load_results(resFile, self)

    def _load_results(self, given: Any, truth: Any) -> "COCO":
        self._say("Loading and preparing results...")
        started = perf_counter()
        self._stored = StoredResults(given, truth)
        self._say(f"DONE (t={perf_counter() - started:0.2f}s)")
        self._say_indexed()
        return self

    def loadNumpyAnnotations(self, data: NDArray[Any]) -> list[Record]:
        return dicts_of(records_of(data))

    def annToRLE(self, ann: Record) -> maskUtils.Rle:
        return self._rle(ann)

    def annToMask(self, ann: Record) -> NDArray[np.uint8]:
        return maskUtils.decode(self.annToRLE(ann))

    def showAnns(self, anns: list[Record], draw_bbox: bool = False) -> None:
        """Draws masks, poses and boxes on matplotlib's current axes, or prints captions."""
        from detscore.compat.drawing import show

        for annotation in anns:
            show(self, annotation, draw_bbox)

    def download(self, tarDir: Any = None, imgIds: Any = ()) -> None:
        raise NotImplementedError("detscore downloads nothing. Each image has its `coco_url`.")


def _having(records: list[Record], field: str, given: Any) -> list[Record]:
    wanted = set(as_list(given))
    return [each for each in records if each[field] in wanted] if wanted else records


_INDEXING = methods(COCO, "createIndex")
QUERIES = methods(COCO, "getAnnIds", "loadAnns", "annToRLE")
"""The methods through which pycocotools' evaluation reads a data set."""
