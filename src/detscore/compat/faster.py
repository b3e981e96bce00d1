"""The names and the summary of faster-coco-eval, as Ultralytics and torchmetrics use them."""

import copy
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from detscore.compat import coco, cocoeval
from detscore.compat.dataset import Record, SnakeCaseIndexes, untouched_document
from detscore.compat.lvis import frequency_groups
from detscore.compat.request import sorted_keys
from detscore.protocols.protocol import Protocol
from detscore.scoring.mask_geometry import BAND_SHARE

Printer = Callable[[str], Any]
logger = logging.getLogger("faster_coco_eval")
FREQUENCIES = ["r", "c", "f"]


class Printing:
    print_function: Printer

    def _say(self, line: str) -> None:
        self.print_function(line)


class COCO(Printing, SnakeCaseIndexes, coco.COCO):
    def __init__(
        self,
        annotation_file: Any = None,
        use_deepcopy: bool = False,
        print_function: Printer = logger.debug,
    ) -> None:
        self.annotation_file = annotation_file
        self.print_function = print_function
        super().__init__(copy.deepcopy(annotation_file) if use_deepcopy else annotation_file)

    def loadRes(self, resFile: Any, min_score: float = 0.0) -> coco.COCO:
        if min_score:
            everything = self.loadRes(resFile).dataset["annotations"]
            resFile = [each for each in everything if each["score"] >= min_score]
        return COCO(print_function=self.print_function)._load_results(resFile, self)

    def get_ann_ids(
        self, img_ids: Any = (), cat_ids: Any = (), area_rng: Any = (), iscrowd: Any = None
    ) -> list[Any]:
        return self.getAnnIds(img_ids, cat_ids, area_rng, iscrowd)

    def get_cat_ids(self, cat_names: Any = (), sup_names: Any = (), cat_ids: Any = ()) -> list[Any]:
        return self.getCatIds(cat_names, sup_names, cat_ids)

    def get_img_ids(self, img_ids: Any = (), cat_ids: Any = ()) -> list[Any]:
        return self.getImgIds(img_ids, cat_ids)

    def load_anns(self, ids: Any) -> list[Record]:
        return self.loadAnns(ids)

    def load_cats(self, ids: Any) -> list[Record]:
        return self.loadCats(ids)

    def load_imgs(self, ids: Any) -> list[Record]:
        return self.loadImgs(ids)


class Params(cocoeval.Params):
    iou_types = (*cocoeval.Params.iou_types, "boundary")


class COCOeval_faster(Printing, cocoeval.COCOeval):
    """`lvis_style` takes LVIS' federated labels, but keeps the caps per image and class."""

    def __init__(
        self,
        cocoGt: Any = None,
        cocoDt: Any = None,
        iouType: str = "segm",
        ranges: dict[str, Any] | None = None,
        print_function: Printer = logger.info,
        extra_calc: bool = False,
        kpt_oks_sigmas: Any = None,
        use_area: bool = True,
        lvis_style: bool = False,
        separate_eval: bool = False,
        boundary_dilation_ratio: float = BAND_SHARE,
        boundary_cpu_count: int | None = None,
        rle_iou_max_workers: int | None = None,
    ) -> None:
        if extra_calc or not use_area or boundary_dilation_ratio != BAND_SHARE:
            raise NotImplementedError(
                "detscore.compat has no extra_calc, use_area=False or boundary_dilation_ratio. "
                "detscore.evaluate gives matches, and scores CrowdPose."
            )
        super().__init__(cocoGt, cocoDt, iouType)
        self.print_function = print_function
        self.lvis_style = lvis_style and iouType != "keypoints"
        params = self.params
        if iouType == "keypoints":
            if kpt_oks_sigmas is not None:
                params.kpt_oks_sigmas = np.array(kpt_oks_sigmas)
            if cocoGt is not None:
                params.catIds = sorted_keys(_labelled_classes(cocoGt), "catIds")
        elif ranges is not None:
            params.areaRng[1:], params.areaRngLbl[1:] = ranges.values(), ranges

    def _default_params(self, iouType: str) -> Params:
        return Params(iouType)

    def _protocol(self, params: Any) -> Protocol:
        if self.lvis_style and not params.useCats:
            raise NotImplementedError("lvis_style needs useCats = 1.")
        return replace(super()._protocol(params), federated=self.lvis_style)

    def _cell(self, imgId: Any, catId: Any) -> tuple[list[Record], list[Record]]:
        if self.lvis_style:
            raise NotImplementedError("With lvis_style, the per-image steps cannot be used.")
        return super()._cell(imgId, catId)

    def run(self) -> None:
        self.evaluate()
        self.accumulate()
        self.summarize()

    def summarize(self) -> None:
        self._require_accumulated()
        params, caps = self.params, list(self.params.maxDets)

        def line(ap: int, iou: float | None = None, size: str = "all", cap: int = caps[-1]) -> Any:
            note = "catIds=all" if self.lvis_style else ""
            return self._summarize(ap, iou, size, cap, note=note)

        sizes, by_iou = params.areaRngLbl[1:], {"50": 0.5, "75": 0.75}
        named = {"AP_all": line(1)}
        named |= {f"AP_{name}": line(1, iou) for name, iou in by_iou.items()}
        named |= {f"AP_{size}": line(1, size=size) for size in sizes}
        by_frequency = self._by_frequency() if self.lvis_style else {}
        if params.iouType == "keypoints":
            named["AR_all"] = line(0)
            named |= {f"AR_{name}": line(0, iou) for name, iou in by_iou.items()}
            named |= {f"AR_{size}": line(0, size=size) for size in sizes}
            self.stats = np.array([*named.values()], np.float64)
        else:
            names = [f"AR_{cap}" for cap in caps]
            if self.lvis_style or caps == [1, 10, 100]:
                names[:3] = "AR_all", "AR_second", "AR_third"
            recalls = [line(0, cap=cap) for cap in caps] + [0] * (len(names) - len(caps))
            by_size = {f"AR_{size}": line(0, size=size) for size in sizes}
            self.stats = np.array([*named.values(), *recalls, *by_size.values()], np.float64)
            named |= dict(zip(names, recalls, strict=True)) | by_size
            named |= {f"AR_{name}": line(0, iou) for name, iou in by_iou.items()}
        self.stats_as_dict = {name: float(value) for name, value in (named | by_frequency).items()}
        self.all_stats = np.array([*self.stats_as_dict.values()])

    def _by_frequency(self) -> dict[str, Any]:
        groups = frequency_groups(self.cocoGt, self.params.catIds, FREQUENCIES)
        cap = self.params.maxDets[-1]
        return {
            f"AP{name}": self._summarize(1, None, "all", cap, classes, f"catIds={name:>3s}")
            for name, classes in zip(FREQUENCIES, groups, strict=True)
        }


class COCOeval(COCOeval_faster):
    """Prints, as pycocotools does."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **{"print_function": print, **options})


def _labelled_classes(source: Any) -> Any:
    document = untouched_document(source)
    return document.annotations.labels("category_id").values if document else list(source.catToImgs)
