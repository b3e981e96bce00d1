"""The interfaces of pycocotools, lvis and faster-coco-eval, on detscore's engine.

Import the classes from here, or call `install()` and keep importing those packages.
"""

from detscore.compat import mask
from detscore.compat.aliases import install
from detscore.compat.coco import COCO
from detscore.compat.cocoeval import COCOeval, Params
from detscore.compat.lvis import LVIS, LVISResults
from detscore.compat.lviseval import LVISEval

__all__ = ["COCO", "LVIS", "COCOeval", "LVISEval", "LVISResults", "Params", "install", "mask"]
