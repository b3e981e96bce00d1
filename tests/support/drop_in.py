"""pycocotools and `detscore.compat` side by side."""

import copy
from types import SimpleNamespace

import numpy as np
import pycocotools.coco
import pycocotools.cocoeval
import pycocotools.mask
from numpy.testing import assert_allclose, assert_array_equal

from detscore import compat

REFERENCE = SimpleNamespace(
    COCO=pycocotools.coco.COCO, COCOeval=pycocotools.cocoeval.COCOeval, mask=pycocotools.mask
)


def indexed(api, dataset):
    coco = api.COCO()
    coco.dataset = copy.deepcopy(dataset)
    coco.createIndex()
    return coco


def evaluator_of(api, truth, found, task="bbox", evaluator_class=None, **params):
    """From dicts or from paths."""
    labels = indexed(api, truth) if isinstance(truth, dict) else api.COCO(str(truth))
    results = labels.loadRes(copy.deepcopy(found) if isinstance(found, list) else str(found))
    evaluator = (evaluator_class or api.COCOeval)(labels, results, task)
    vars(evaluator.params).update(copy.deepcopy(params))
    return evaluator


def finished(evaluator):
    evaluator.evaluate()
    return summarized(evaluator)


def summarized(evaluator):
    evaluator.accumulate()
    evaluator.summarize()
    return evaluator


def figures(evaluator):
    """`stats` is read first, since reading `eval` changes how later summaries are made."""
    arrays = ("counts", "precision", "recall", "scores")
    return {"stats": evaluator.stats, **{name: evaluator.eval[name] for name in arrays}}


def assert_same(ours, theirs, atol=0, path="value"):
    """Through dicts and lists, down to the bits of each array."""
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys(), path
        for key, value in theirs.items():
            assert_same(ours[key], value, atol, f"{path}[{key!r}]")
    elif isinstance(theirs, list | tuple):
        assert isinstance(ours, list | tuple), path
        assert len(ours) == len(theirs), path
        for index, (left, right) in enumerate(zip(ours, theirs, strict=True)):
            assert_same(left, right, atol, f"{path}[{index}]")
    elif isinstance(theirs, np.ndarray):
        assert ours.shape == theirs.shape, path
        assert ours.dtype == theirs.dtype or not theirs.size, path
        if atol:
            assert_allclose(ours, theirs, rtol=0, atol=atol, err_msg=path)
        elif not np.array_equal(ours, theirs):
            assert_array_equal(ours, theirs, err_msg=path)
    else:
        assert ours == theirs, path


def assert_same_on_both(caller, atol=0):
    """Runs `caller(api)` on each, and returns what it gave on ours."""
    ours = caller(compat)
    assert_same(ours, caller(REFERENCE), atol)
    return ours
