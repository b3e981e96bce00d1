"""`lvis.eval`."""

import os
from collections import OrderedDict, defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from detscore.compat import cocoeval, mask
from detscore.compat.accumulation import Accumulation, Quantity
from detscore.compat.base_eval import BaseEval, iou_label, summary_line
from detscore.compat.cells import Cells, best, by_cell, match_cell
from detscore.compat.dataset import Record, annotations_in, methods, overrides
from detscore.compat.entries import LVIS_KEYS, Entry, accumulated, chosen_entries, lvis_entry
from detscore.compat.lvis import LVIS, QUERIES, LVISResults, as_lvis, frequency_groups
from detscore.compat.params import SIZES
from detscore.compat.request import (
    Axes,
    Request,
    area_ranges_of,
    keys_of,
    places_of,
    recall_grid_of,
    sorted_keys,
    thresholds_of,
)
from detscore.compat.run import Run
from detscore.protocols import benchmarks
from detscore.scoring.scene import NO_CAP
from detscore.tables.errors import InputError, quoted

# The cap is applied when results are loaded.
LVIS_RULE = replace(benchmarks.LVIS, max_dets=None)
FIELD_OF_TYPE = {"bbox": "bbox", "segm": "segmentation"}


class Params:
    """The settings of an `LVISEval`. `max_dets` only names the figures."""

    def __init__(self, iou_type: str) -> None:
        defaults = cocoeval.Params()
        self.img_ids: Any = []
        self.cat_ids: Any = []
        self.iou_thrs = defaults.iouThrs
        self.rec_thrs = defaults.recThrs
        self.max_dets = 300
        self.area_rng = defaults.areaRng
        self.area_rng_lbl = defaults.areaRngLbl
        self.use_cats = 1
        self.img_count_lbl = ["r", "c", "f"]
        self.iou_type: Any = iou_type


class LVISEval(BaseEval):
    """Call `run`, then `print_results` or `get_results`."""

    _evaluated: Axes | None = None
    _groups: list[list[Entry]] | None = None

    def __init__(self, lvis_gt: Any, lvis_dt: Any, iou_type: str = "segm") -> None:
        self.params = Params(iou_type)
        self._request()
        self.lvis_gt = as_lvis(lvis_gt)
        is_loaded = not isinstance(lvis_dt, str | os.PathLike | list)
        self.lvis_dt = lvis_dt if is_loaded else LVISResults(self.lvis_gt, lvis_dt)
        self.results: dict[str, Any] = OrderedDict()
        self.params.img_ids = sorted_keys(self.lvis_gt.get_img_ids(), "img_ids")
        self.params.cat_ids = sorted_keys(self.lvis_gt.get_cat_ids(), "cat_ids")

    @cached_property
    def eval_imgs(self) -> Any:
        if self._run is None:
            return defaultdict(list)
        return self._run.entries(lvis_entry, list(map(list, self._run.request.area_ranges)))

    @cached_property
    def img_nel(self) -> dict[Any, list[Any]]:
        """For each image, the classes that are not exhaustively labelled."""
        images = self.lvis_gt.load_imgs(self.params.img_ids)
        return {image["id"]: image["not_exhaustive_category_ids"] for image in images}

    def _request(self) -> Request:
        params = self.params
        if params.iou_type not in FIELD_OF_TYPE:
            raise InputError(f"iou_type must be 'bbox' or 'segm', not {quoted(params.iou_type)}.")
        if not params.use_cats:
            raise InputError(
                "LVIS labels say class by class what was looked for: use_cats must be 1."
            )
        classes = keys_of(params.cat_ids, "cat_ids")
        if len(set(classes)) < len(classes):
            raise InputError("params.cat_ids names a class twice.")
        images, thresholds = keys_of(params.img_ids, "img_ids"), thresholds_of(params.iou_thrs)
        area_ranges = area_ranges_of(params.area_rng)
        return Request(params.iou_type, LVIS_RULE, images, classes, False, thresholds, area_ranges)

    def evaluate(self) -> None:
        params = self.params
        params.img_ids = sorted_keys(params.img_ids, "img_ids")
        self._forget("eval_imgs", "ious", "_gts", "_dts", "img_nel")
        self._evaluated = self._request().axes
        self.freq_groups = self._prepare_freq_group()
        if not (
            overrides(self, _STEPS) or any(map(_has_own_queries, (self.lvis_gt, self.lvis_dt)))
        ):
            self._run = Run(self.lvis_gt, self.lvis_dt, self._request())
            return
        self._prepare()
        images, classes = params.img_ids, params.cat_ids
        self.ious = {
            (image, key): self.compute_iou(image, key) for image in images for key in classes
        }
        self.eval_imgs = [
            self.evaluate_img(image, key, area_range)
            for key in classes
            for area_range in params.area_rng
            for image in images
        ]

    def _prepare(self) -> None:
        vars(self).pop("img_nel", None)
        self._gts, self.freq_groups = self._copies(0), self._prepare_freq_group()
        self._dts = self._copies(1)

    def _prepare_freq_group(self) -> list[list[int]]:
        return frequency_groups(self.lvis_gt, self.params.cat_ids, self.params.img_count_lbl)

    def _cells(self, side: int) -> Cells:
        return self._copies(side) if self._run else defaultdict(list)

    def _copies(self, side: int) -> Cells:
        source, params = (self.lvis_gt, self.lvis_dt)[side], self.params
        if _has_own_queries(source):
            originals = source.load_anns(source.get_ann_ids(params.img_ids, params.cat_ids))
        else:
            originals = annotations_in(source, params.img_ids, params.cat_ids)
        copies = [
            {"ignore": 0, **each} if side == 0 else dict(each)
            for each in originals
            if each["area"] > 0 and (side == 0 or self._was_looked_for(each))
        ]
        for each in copies if params.iou_type == "segm" else ():
            each["segmentation"] = source.ann_to_rle(each)
        return by_cell(copies)

    def _was_looked_for(self, result: Record) -> bool:
        image, key = result["image_id"], result["category_id"]
        return (
            bool(self._gts.get((image, key))) or key in self.lvis_gt.imgs[image]["neg_category_ids"]
        )

    def _get_gt_dt(self, img_id: Any, cat_id: Any) -> tuple[list[Record], list[Record]]:
        return self._gts.get((img_id, cat_id), []), self._dts.get((img_id, cat_id), [])

    def compute_iou(self, img_id: Any, cat_id: Any) -> Any:
        objects, found = self._get_gt_dt(img_id, cat_id)
        field = FIELD_OF_TYPE[self.params.iou_type]
        shapes = [each[field] for each in best(found, None)]
        return mask.iou(shapes, [each[field] for each in objects], [0] * len(objects))

    def evaluate_img(self, img_id: Any, cat_id: Any, area_rng: Any) -> Entry | None:
        objects, found = self._get_gt_dt(img_id, cat_id)
        if not objects and not found:
            return None
        values = match_cell(
            objects,
            best(found, None),
            self.ious[img_id, cat_id],
            self.params.iou_thrs,
            area_rng,
            crowds=False,
            excused=cat_id in self.img_nel[img_id],
        )
        return lvis_entry(img_id, cat_id, area_rng, NO_CAP, *values)

    def accumulate(self) -> None:
        wanted, grid = self._request().axes, recall_grid_of(self.params.rec_thrs)
        if "eval_imgs" not in vars(self) and self._run is None:
            raise RuntimeError("Please run evaluate() first")
        if "eval_imgs" not in vars(self) and self._run and wanted == self._evaluated:
            accumulation = self._run.accumulation(grid)
            self._groups = None
        else:
            # Records that were gathered from several runs are laid out as `params` now says.
            evaluated = self._evaluated
            if evaluated is None or len(self.eval_imgs) != evaluated.entry_count:
                evaluated = wanted
            groups, thresholds = chosen_entries(self.eval_imgs, wanted, evaluated)
            accumulation = accumulated(groups, LVIS_KEYS, thresholds, len(wanted.area_ranges), grid)
            self._groups = groups
        self.freq_groups = self._prepare_freq_group()
        counts = [*map(len, (wanted.thresholds, grid, wanted.classes, wanted.area_ranges))]
        self._keep(accumulation, [NO_CAP], self.params, counts)

    def _arrays(self, accumulation: Accumulation) -> dict[str, Any]:
        if self._groups is not None:
            ids = [key for group in self._groups for entry in group for key in entry["dt_ids"]]
        else:
            assert self._run is not None
            ids = self._run.tables.prediction_ids
        return {
            "precision": accumulation.array("precision", [NO_CAP])[..., 0],
            "recall": accumulation.array("recall", [NO_CAP])[..., 0],
            "dt_pointers": accumulation.pointers(np.array(ids)),
        }

    def _summarize(
        self,
        summary_type: str,
        iou_thr: float | None = None,
        area_rng: str = "all",
        freq_group_idx: int | None = None,
    ) -> Any:
        return self._mean(
            "precision" if summary_type == "ap" else "recall",
            None if iou_thr is None else places_of(iou_thr, self.params.iou_thrs),
            places_of(area_rng, self.params.area_rng_lbl),
            [0],
            None if freq_group_idx is None else self.freq_groups[freq_group_idx],
        )

    def summarize(self) -> None:
        self._require_accumulated()
        mean, cap, sizes = self._summarize, self.params.max_dets, SIZES
        self.results.update(
            {
                "AP": mean("ap"),
                "AP50": mean("ap", iou_thr=0.5),
                "AP75": mean("ap", iou_thr=0.75),
                **{f"AP{size[0]}": mean("ap", area_rng=size) for size in sizes},
                **{f"AP{name}": mean("ap", freq_group_idx=at) for at, name in enumerate("rcf")},
                f"AR@{cap}": mean("ar"),
                **{f"AR{size[0]}@{cap}": mean("ar", area_rng=size) for size in sizes},
            }
        )

    def run(self) -> None:
        self.evaluate()
        self.accumulate()
        self.summarize()

    def print_results(self) -> None:
        for name, value in self.results.items():
            quantity: Quantity = "precision" if name.startswith("AP") else "recall"
            part = name[2:].partition("@")[0]
            iou = iou_label(int(part) / 100 if part.isdigit() else None, self.params.iou_thrs)
            size = part if part in ("s", "m", "l") else "all"
            note = f"catIds={part if part in ('r', 'c', 'f') else 'all':>3s}"
            print(summary_line(quantity, iou, size, self.params.max_dets, note, value))

    def get_results(self) -> dict[str, Any]:
        return self.results


def _has_own_queries(source: Any) -> bool:
    return isinstance(source, LVIS) and overrides(source, QUERIES)


_STEPS = methods(LVISEval, "_prepare", "_get_gt_dt", "compute_iou", "evaluate_img")
