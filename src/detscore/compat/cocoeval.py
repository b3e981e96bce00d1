"""`pycocotools.cocoeval`."""

import copy
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np

from detscore.compat import mask as maskUtils
from detscore.compat.accumulation import Accumulation, Quantity
from detscore.compat.base_eval import BaseEval, iou_label, summary_line
from detscore.compat.cells import Cells, best, by_cell, match_cell, pose_overlaps
from detscore.compat.coco import COCO, QUERIES
from detscore.compat.dataset import Record, annotations_in, methods, overrides
from detscore.compat.entries import COCO_KEYS, Entry, accumulated, chosen_entries, coco_entry
from detscore.compat.params import SIZES, Params, axes_of
from detscore.compat.request import (
    COCO_RULE,
    POOL,
    Request,
    area_ranges_of,
    caps_of,
    keys_of,
    numbers_of,
    places_of,
    recall_grid_of,
    sorted_keys,
    thresholds_of,
)
from detscore.compat.run import Run
from detscore.compat.stored import collector_paused
from detscore.protocols.protocol import Protocol
from detscore.tables.errors import InputError, quoted

__all__ = ["COCOeval", "Params", "maskUtils"]


class COCOeval(BaseEval):
    """Call `evaluate`, `accumulate` and `summarize`, then read `stats`.

    All images are scored at once, unless one of pycocotools' per-image steps has been replaced.
    Then each of those steps is called as pycocotools calls it.
    """

    _say: Callable[[str], Any] = staticmethod(lambda line: print(line))

    def __init__(self, cocoGt: Any = None, cocoDt: Any = None, iouType: str = "segm") -> None:
        self.cocoGt = cocoGt
        self.cocoDt = cocoDt
        self.params = self._default_params(iouType)
        self._paramsEval: Any = {}
        self.stats: Any = []
        if cocoGt is not None:
            self.params.imgIds = sorted_keys(cocoGt.getImgIds(), "imgIds")
            self.params.catIds = sorted_keys(cocoGt.getCatIds(), "catIds")

    def _default_params(self, iouType: str) -> Params:
        return Params(iouType)

    @cached_property
    def evalImgs(self) -> Any:
        if self._run is None:
            return defaultdict(list)
        return self._run.entries(coco_entry, self._paramsEval.areaRng)

    def evaluate(self) -> None:
        started, params = perf_counter(), self.params
        self._say("Running per image evaluation...")
        if getattr(params, "useSegm", None) is not None:
            params.iouType = "segm" if params.useSegm == 1 else "bbox"
            self._say(f"useSegm (deprecated) is not None. Running {params.iouType} evaluation")
        self._say(f"Evaluate annotation type *{params.iouType}*")
        params.imgIds = sorted_keys(params.imgIds, "imgIds")
        if params.useCats:
            params.catIds = sorted_keys(params.catIds, "catIds")
        params.maxDets = sorted(params.maxDets)
        self._forget("evalImgs", "ious", "_gts", "_dts")
        if self._has_own_steps():
            self._evaluate_step_by_step()
        else:
            self._run = Run(self.cocoGt, self.cocoDt, self._request(params))
        # Ids are immutable, and `deepcopy` would visit each of them.
        self._paramsEval = copy.deepcopy(params, {id(params.imgIds): list(params.imgIds)})
        self._say(f"DONE (t={perf_counter() - started:0.2f}s).")

    def _has_own_steps(self) -> bool:
        if self.cocoGt is None or self.cocoDt is None:
            raise InputError("Set cocoGt and cocoDt before evaluate().")
        return (
            overrides(self, _STEPS)
            or maskUtils.iou is not _IOU
            or any(map(_has_own_queries, (self.cocoGt, self.cocoDt)))
        )

    def _evaluate_step_by_step(self) -> None:
        self._prepare()
        params = self.params
        images, classes = params.imgIds, params.catIds if params.useCats else [POOL]
        overlaps = self.computeOks if params.iouType == "keypoints" else self.computeIoU
        self.ious = {(image, key): overlaps(image, key) for image in images for key in classes}
        self.evalImgs = [
            self.evaluateImg(image, key, area_range, params.maxDets[-1])
            for key in classes
            for area_range in params.areaRng
            for image in images
        ]

    def _request(self, params: Any) -> Request:
        self._default_params(params.iouType)  # Refuses a type that there is not.
        return Request(
            params.iouType,
            self._protocol(params),
            keys_of(params.imgIds, "imgIds"),
            self._class_ids(params),
            not params.useCats,
            thresholds_of(params.iouThrs),
            area_ranges_of(params.areaRng),
        )

    def _protocol(self, params: Any) -> Protocol:
        sigmas = None
        if params.iouType == "keypoints":
            given = getattr(params, "kpt_oks_sigmas", None)
            sigmas = tuple(numbers_of(given, "kpt_oks_sigmas")[:, 0].tolist())
        return replace(COCO_RULE, max_dets=max(caps_of(params.maxDets)), sigmas=sigmas)

    def _class_ids(self, params: Any) -> list[Any]:
        ids = list(dict.fromkeys(keys_of(params.catIds, "catIds")))
        # With useCats = 0, `accumulate` leaves the pool's id in place of the classes.
        if not params.useCats and ids == [POOL] and self.cocoGt is not None:
            return sorted_keys(self.cocoGt.getCatIds(), "catIds")
        return ids

    def _prepare(self) -> None:
        """Fills `_gts` and `_dts` with copies of the annotations, by image and class."""
        self._forget("evalImgs")
        self._gts, self._dts = self._copies(0, self.params), self._copies(1, self.params)

    def _cells(self, side: int) -> Cells:
        return self._copies(side, self._paramsEval) if self._run else defaultdict(list)

    def _copies(self, side: int, params: Any) -> Cells:
        source = (self.cocoGt, self.cocoDt)[side]
        images, classes = sorted_keys(params.imgIds, "imgIds"), self._class_ids(params)
        if _has_own_queries(source):
            ids = source.getAnnIds(imgIds=images, catIds=classes if params.useCats else [])
            originals = source.loadAnns(ids)
        else:
            originals = annotations_in(source, images, classes)
        with collector_paused():
            copies = list(map(dict, originals))
            for each in copies if params.iouType == "segm" else ():
                each["segmentation"] = source.annToRLE(each)
            for each in copies if side == 0 else ():
                is_blank = params.iouType == "keypoints" and _has_no_keypoints(each)
                each["ignore"] = is_blank or each.setdefault("iscrowd", 0)
            return by_cell(copies)

    def _cell(self, imgId: Any, catId: Any) -> tuple[list[Record], list[Record]]:
        if self.params.useCats:
            return self._gts.get((imgId, catId), []), self._dts.get((imgId, catId), [])
        cells = [(imgId, key) for key in self._class_ids(self.params)]
        return (
            [each for cell in cells for each in self._gts.get(cell, ())],
            [each for cell in cells for each in self._dts.get(cell, ())],
        )

    def computeIoU(self, imgId: Any, catId: Any) -> Any:
        objects, found = self._cell(imgId, catId)
        if not objects or not found:
            return []
        field = {"segm": "segmentation", "bbox": "bbox"}.get(self.params.iouType)
        if field is None:
            raise InputError(f"computeIoU cannot compare {quoted(self.params.iouType)}.")
        return maskUtils.iou(
            [each[field] for each in best(found, self.params.maxDets[-1])],
            [each[field] for each in objects],
            [int(each.get("iscrowd", 0)) for each in objects],
        )

    def computeOks(self, imgId: Any, catId: Any) -> Any:
        objects, found = self._cell(imgId, catId)
        if not objects or not found:
            return []
        return pose_overlaps(objects, found, self._protocol(self.params))

    def evaluateImg(self, imgId: Any, catId: Any, aRng: Any, maxDet: int) -> Entry | None:
        """Matches one image and class by the overlaps in `ious`."""
        objects, found = self._cell(imgId, catId)
        if not objects and not found:
            return None
        overlaps, thresholds = self.ious[imgId, catId], self.params.iouThrs
        values = match_cell(objects, best(found, maxDet), overlaps, thresholds, aRng)
        return coco_entry(imgId, catId, aRng, maxDet, *values)

    def accumulate(self, p: Any = None) -> None:
        """`p`, or else `params`, may choose among the images, classes and so on of `evaluate`."""
        self._say("Accumulating evaluation results...")
        started, params = perf_counter(), self.params if p is None else p
        if not self._paramsEval or (self._run is None and "evalImgs" not in vars(self)):
            raise RuntimeError("Please run evaluate() first")
        if not params.useCats:
            params.catIds = [POOL]
        caps, grid = caps_of(params.maxDets), recall_grid_of(params.recThrs)
        if max(caps) > max(caps_of(self._paramsEval.maxDets)):
            raise InputError("params.maxDets has grown since evaluate(). Run it again.")
        wanted, evaluated = axes_of(params), axes_of(self._paramsEval)
        if (
            self._run
            and "evalImgs" not in vars(self)
            and wanted == evaluated == self._run.request.axes
        ):
            accumulation = self._run.accumulation(grid)
        else:
            groups, thresholds = chosen_entries(self.evalImgs, wanted, evaluated)
            accumulation = accumulated(groups, COCO_KEYS, thresholds, len(wanted.area_ranges), grid)
        counts = [*map(len, (wanted.thresholds, grid, wanted.classes, wanted.area_ranges, caps))]
        self._keep(accumulation, caps, params, counts)
        self._say(f"DONE (t={perf_counter() - started:0.2f}s).")

    def _arrays(self, accumulation: Accumulation) -> dict[str, Any]:
        quantities: tuple[Quantity, ...] = "precision", "recall", "scores"
        return {each: accumulation.array(each, self._caps) for each in quantities}

    def summarize(self) -> None:
        self._require_accumulated()
        caps, line = list(self.params.maxDets), self._summarize
        if self.params.iouType == "keypoints":
            cap = 20 if 20 in caps else caps[-1]
            rows = (None, "all"), (0.5, "all"), (0.75, "all"), (None, "medium"), (None, "large")
            stats = [line(ap, iou, size, cap) for ap in (1, 0) for iou, size in rows]
        else:
            three = [*caps, caps[-1], caps[-1]][:3]
            cap = three[-1]
            stats = [
                line(1, None, "all", 100 if 100 in caps else cap),
                *(line(1, iou, "all", cap) for iou in (0.5, 0.75)),
                *(line(1, None, size, cap) for size in SIZES),
                *(line(0, None, "all", each) for each in three),
                *(line(0, None, size, cap) for size in SIZES),
            ]
        self.stats = np.array(stats, np.float64)

    def _summarize(
        self,
        ap: int = 1,
        iouThr: float | None = None,
        areaRng: str = "all",
        maxDets: int = 100,
        classes: Any = None,
        note: str = "",
    ) -> Any:
        params = self.params
        quantity: Quantity = "precision" if ap else "recall"
        thresholds = None if iouThr is None else places_of(iouThr, params.iouThrs)
        areas, caps = places_of(areaRng, params.areaRngLbl), places_of(maxDets, params.maxDets)
        mean = self._mean(quantity, thresholds, areas, caps, classes)
        label = iou_label(iouThr, params.iouThrs)
        self._say(summary_line(quantity, label, areaRng, maxDets, note, mean))
        return mean


def _has_own_queries(source: Any) -> bool:
    return isinstance(source, COCO) and overrides(source, QUERIES)


def _has_no_keypoints(annotation: Record) -> bool:
    if "num_keypoints" in annotation:
        return bool(annotation["num_keypoints"] == 0)
    return not any(flag > 0 for flag in annotation["keypoints"][2::3])


_STEPS = methods(COCOeval, "_prepare", "computeIoU", "computeOks", "evaluateImg")
_IOU = maskUtils.iou
