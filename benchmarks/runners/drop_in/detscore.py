"""detscore.compat, called as pycocotools is."""

from functools import partial

from benchmarks.runners.drop_in import figures_of, load
from detscore.compat import COCO, COCOeval

__all__ = ["load", "run"]

run = partial(figures_of, COCO, COCOeval)
