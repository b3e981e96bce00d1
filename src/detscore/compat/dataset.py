"""What COCO and LVIS objects share: a data set, and indexes into it, made on first touch."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain
from operator import itemgetter
from typing import Any

from detscore.compat import mask
from detscore.compat.files import StoredFile
from detscore.compat.stored import Stored, collector_paused
from detscore.formats.coco.records import Document

Record = dict[str, Any]
ANNOTATION_INDEXES = frozenset({"anns", "imgToAnns", "catToImgs"})
DICT_NAMES = ANNOTATION_INDEXES | {"dataset", "imgs", "cats"}


class Dataset:
    """Until one of its dicts is read or assigned, it has only `_stored`, which nobody can edit."""

    _stored: Stored | None = None
    _unindexed: list[Record] | None = None
    """The annotations that `_index` found, until one of their indexes is read."""

    dataset: Record
    anns: dict[Any, Record]
    imgs: dict[Any, Record]
    cats: dict[Any, Record]
    imgToAnns: dict[Any, list[Record]]
    catToImgs: dict[Any, list[Any]]

    def __getattr__(self, name: str) -> Any:
        if name not in DICT_NAMES:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        with collector_paused():
            if self._unindexed is None:
                dataset = self._stored.dataset() if self._stored else {}
                made = {"dataset": dataset, **_catalogs(dataset)}
                made |= _indexes(dataset.get("annotations", ()), "categories" in dataset)
            else:
                made = _indexes(self._unindexed, "categories" in vars(self).get("dataset", ()))
        for each, value in made.items():
            vars(self).setdefault(each, value)
        self._stored = self._unindexed = None
        return getattr(self, name)

    def _load(self, stored: StoredFile, *, lazily: bool) -> bool:
        """Returns whether the data set is left as dicts, which are yet to be indexed."""
        if lazily and stored.document:
            self._stored = stored
            return False
        self.dataset = stored.dataset()
        return True

    def _index(self) -> None:
        vars(self).update(_catalogs(self.dataset))
        for name in ANNOTATION_INDEXES:
            vars(self).pop(name, None)
        self._stored, self._unindexed = None, list(self.dataset.get("annotations", ()))

    def _rle(self, annotation: Record) -> mask.Rle:
        segmentation = annotation["segmentation"]
        if isinstance(segmentation, dict):
            return mask.segmToRle(segmentation, 0, 0)
        image = self.imgs[annotation["image_id"]]
        return mask.segmToRle(segmentation, image["width"], image["height"])


class SnakeCaseIndexes(Dataset):
    """The names that lvis gives to two of the indexes."""

    @property
    def img_ann_map(self) -> dict[Any, list[Record]]:
        return self.imgToAnns

    @img_ann_map.setter
    def img_ann_map(self, index: dict[Any, list[Record]]) -> None:
        self.imgToAnns = index

    @property
    def cat_img_map(self) -> dict[Any, list[Any]]:
        return self.catToImgs

    @cat_img_map.setter
    def cat_img_map(self, index: dict[Any, list[Any]]) -> None:
        self.catToImgs = index


def _by_id(records: Iterable[Record]) -> dict[Any, Record]:
    return {record["id"]: record for record in records}


def _catalogs(dataset: Record) -> dict[str, Any]:
    return {
        "imgs": _by_id(dataset.get("images", ())),
        "cats": _by_id(dataset.get("categories", ())),
    }


def _indexes(annotations: Collection[Record], has_classes: bool) -> dict[str, Any]:
    of_image, images_of_class = defaultdict(list), defaultdict(list)
    for annotation in annotations:
        of_image[annotation["image_id"]].append(annotation)
        if has_classes:
            images_of_class[annotation["category_id"]].append(annotation["image_id"])
    return {"anns": _by_id(annotations), "imgToAnns": of_image, "catToImgs": images_of_class}


# These take pycocotools' own objects too, so they are no methods.


def untouched(source: Any) -> Stored | None:
    stored = vars(source).get("_stored")
    return stored if DICT_NAMES.isdisjoint(vars(source)) else None


def untouched_document(source: Any) -> Document | None:
    stored = untouched(source)
    return stored.document if isinstance(stored, StoredFile) else None


def unindexed(source: Any) -> list[Record] | None:
    """All annotations, provided that no index of them exists which could have been edited."""
    annotations = vars(source).get("_unindexed")
    return annotations if ANNOTATION_INDEXES.isdisjoint(vars(source)) else None


def image_ids(source: Any) -> Collection[Any]:
    document = untouched_document(source)
    if document and document.images is not None:
        return document.images.labels("id").values
    ids: Collection[Any] = source.imgs.keys()
    return ids


def categories(source: Any) -> list[Record]:
    """Only to be read: they may be shared with copies of `source`."""
    document = untouched_document(source)
    listed: list[Record] = document.categories if document else source.dataset.get("categories", [])
    return listed


def annotations_in(source: Any, images: Iterable[Any], classes: Iterable[Any]) -> list[Record]:
    """By image. `anns` may hold a replacement for one, unless ids repeat and so name none."""
    of_image = source.imgToAnns if hasattr(source, "imgToAnns") else source.img_ann_map
    wanted = set(classes)
    everything = chain.from_iterable(filter(None, map(of_image.get, images)))
    found = [each for each in everything if each["category_id"] in wanted]
    if len(source.anns) != len(source.dataset.get("annotations", ())):
        return found
    return list(map(source.anns.get, map(itemgetter("id"), found), found))


def overrides(instance: Any, originals: dict[str, Any]) -> bool:
    """Whether a subclass, or a patch on the class or the instance, replaces one of the methods."""
    return any(
        getattr(getattr(instance, name), "__func__", None) is not original
        for name, original in originals.items()
    )


def methods(owner: type, *names: str) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in names}
