"""ultrafast-pycocotools, called as pycocotools is."""

from functools import partial

from ultrafast_pycocotools import COCO, COCOeval

from benchmarks.runners.drop_in import figures_of, load

__all__ = ["load", "run"]

run = partial(figures_of, COCO, COCOeval)
