"""`install` changes what a whole process imports, so each test has its own."""

import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "drop_in.py"
IMPORTS = """
import importlib.util, pycocotools.coco
import detscore.compat

detscore.compat.install()
detscore.compat.install()

import pycocotools, pycocotools.mask as mask_util
from faster_coco_eval import COCO as FasterCOCO, COCOeval_faster
from faster_coco_eval.core.mask import decode, segmToRle
from lvis import LVIS, LVISEval, LVISResults
from lvis.eval import Params as LVISParams
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval, Params

names = FasterCOCO, COCOeval_faster, decode, segmToRle, LVIS, LVISEval, LVISResults, LVISParams
for each in (*names, COCO, COCOeval, Params, mask.iou, mask_util.area, pycocotools.coco.COCO):
    print(each.__module__.rpartition(".")[0])
assert all(map(importlib.util.find_spec, ("pycocotools", "lvis", "faster_coco_eval")))
assert not getattr(pycocotools, "__version__", "0") >= "12.0.2"
"""


def output_of(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_imports_resolve_to_detscore():
    assert set(output_of("-c", IMPORTS).split()) == {"detscore.compat"}


def test_the_example():
    # An IoU of 0.8 passes seven of the ten thresholds.
    assert "IoU=0.50:0.95 | area=   all | maxDets=100 ] = 0.700" in output_of(EXAMPLE)


def test_the_example_gives_the_published_figure(shared):
    folder = shared / "data/coco-val2014-fake100"
    printed = output_of(EXAMPLE, folder / "gt.json", folder / "pred_bbox.json")
    assert "(AP) @[ IoU=0.50:0.95 | area=   all | maxDets=100 ] = 0.505" in printed
