"""pycocotools itself, for the callers that its faster ports cannot serve."""

from functools import partial

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from benchmarks.runners.drop_in import figures_of, load

__all__ = ["load", "run"]

run = partial(figures_of, COCO, COCOeval)
