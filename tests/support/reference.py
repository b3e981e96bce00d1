"""pycocotools as the judge."""

import contextlib
import copy
import io

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def pycocotools_eval(truth, predictions, task="bbox", **params):
    with contextlib.redirect_stdout(io.StringIO()):
        labels = COCO()
        labels.dataset = copy.deepcopy(truth)
        labels.createIndex()
        evaluator = COCOeval(labels, labels.loadRes(copy.deepcopy(predictions)), task)
        vars(evaluator.params).update(params)
        evaluator.evaluate()
        evaluator.accumulate()
        evaluator.summarize()
    return evaluator


def undefined_as_nan(values):
    return np.where(np.asarray(values) == -1, np.nan, values)


def assert_same_curves(result, reference):
    assert_array_equal(result.curves.precision, undefined_as_nan(reference.eval["precision"]))
    assert_array_equal(result.curves.recall, undefined_as_nan(reference.eval["recall"]))


def assert_same_summary(result, stats):
    assert_allclose(list(result.metrics.values()), undefined_as_nan(stats), rtol=0, atol=1e-12)
