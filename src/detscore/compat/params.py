"""The settings of a `COCOeval`, under pycocotools' names."""

from typing import Any, ClassVar

import numpy as np

from detscore.compat.request import POOL, Axes, area_ranges_of, keys_of, thresholds_of
from detscore.protocols.skeletons import coco_sigmas
from detscore.tables.errors import InputError, listed, quoted

SIZES = ("small", "medium", "large")


class Params:
    """The settings of a `COCOeval`. Any of them may be edited, and lists may stand for arrays."""

    iou_types: ClassVar[tuple[str, ...]] = ("segm", "bbox", "keypoints")

    def __init__(self, iouType: str = "segm") -> None:
        if iouType not in self.iou_types:
            raise InputError(
                f"iouType must be one of {listed(self.iou_types)}, not {quoted(iouType)}."
            )
        self.iouType: Any = iouType
        if iouType == "keypoints":
            self.setKpParams()
        else:
            self.setDetParams()
        self.useSegm: int | None = None

    def setDetParams(self) -> None:
        self.imgIds: Any = []
        self.catIds: Any = []
        self.iouThrs: Any = np.linspace(0.5, 0.95, 10)
        self.recThrs: Any = np.linspace(0.0, 1.0, 101)
        self.maxDets: Any = [1, 10, 100]
        self.areaRng: Any = [[0, 1e10], [0, 32**2], [32**2, 96**2], [96**2, 1e10]]
        self.areaRngLbl = ["all", *SIZES]
        self.useCats = 1

    def setKpParams(self) -> None:
        Params.setDetParams(self)
        del self.areaRng[1], self.areaRngLbl[1]
        self.maxDets = [20]
        self.kpt_oks_sigmas: Any = coco_sigmas()


def axes_of(params: Any) -> Axes:
    return Axes(
        keys_of(params.catIds, "catIds") if params.useCats else [POOL],
        area_ranges_of(params.areaRng),
        keys_of(params.imgIds, "imgIds"),
        thresholds_of(params.iouThrs),
    )
